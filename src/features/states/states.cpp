#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/states/feature.hpp"
#include "features/states/study.hpp"

namespace rankscope::states {
namespace {

/// Strongest first, but a state that comes twice a cycle does not hide the cycle's own period.
void order_periods(std::vector<Period>& periods) {
  std::ranges::stable_sort(periods, std::greater(), &Period::power);
  for (auto period = periods.begin(); period != periods.end(); ++period) {
    const double multiple = period->seconds / periods[0].seconds;
    if (multiple > 1.5 && multiple < 8.5 && std::abs(multiple / std::round(multiple) - 1) < 0.02 &&
        period->power > periods[0].power / 2)
      std::rotate(periods.begin(), period, period + 1);
  }
}

void add_spectra(Study& study) {
  const std::vector<StateId>& plotted = study.census.plotted;
  const std::vector<Spectrum> spectra = map_in_parallel(
      plotted.size(), [&](size_t row) { return spectrum_of(study.all(), study.census, plotted[row]); });
  for (size_t row = 0; row < plotted.size(); ++row) {
    study.spectra.push_back(thinned(spectra[row]));
    for (const Peak peak : find_periods(spectra[row]))
      study.periods.push_back({1 / peak.hertz, peak.power, plotted[row]});
  }
  order_periods(study.periods);
}

Study study_run(const Request& request) {
  constexpr size_t occupancy_points = 200;
  Study study{extract_sequences(request.run(), request)};
  study.census = take_census(study.all());
  study.chain = sequences::fit_chain(std::array{&study.all()});
  if (study.census.visits > 0) study.warm_up = sequences::suggest_warm_up(study.all());
  study.holding = holding_counts(study.all(), study.census);
  study.occupancy = cumulative_shares(study.all(), study.census, occupancy_points);
  add_spectra(study);
  return study;
}

Table about_study(const Study& study, const Engine& engine) {
  return {.name = "about",
          .title = "About the sequences",
          .fields = {{"by"},
                     {"choices"},
                     {"entities", Unit::count},
                     {"states", Unit::count},
                     {"visits", Unit::count},
                     {"start_s", Unit::moment},
                     {"end_s", Unit::moment},
                     {"warm_up_s", Unit::moment}},
          .rows = {{study.extracted.by, fmt::format("{}", fmt::join(sequence_sources(engine), ",")),
                    study.all().entities.size(), study.census.pooled.size(), study.census.visits,
                    seconds(study.census.span.begin), seconds(study.census.span.end),
                    study.warm_up ? Cell(seconds(*study.warm_up)) : Cell()}},
          .is_record = true,
          .in_text = false};
}

std::vector<std::string> study_summary(const Study& study) {
  std::vector<std::string> summary = study.extracted.notes;
  const Census& census = study.census;
  if (census.visits == 0) {
    summary.push_back(fmt::format("By {}, the selection holds no states.", study.extracted.by));
    return summary;
  }
  const auto entities = std::ssize(study.all().entities);
  summary.push_back(fmt::format("By {}: {} {}, {} and {}, from {} to {}.", study.extracted.by,
                                show_count(entities), entities == 1 ? "entity" : "entities",
                                show_count(std::ssize(census.pooled), "state"),
                                show_count(census.visits, "visit"), show_seconds(seconds(census.span.begin)),
                                show_seconds(seconds(census.span.end))));
  summary.push_back(
      study.warm_up ? fmt::format("Warm-up seems to end at {}; --transform 'clip from=warmup' cuts it off.",
                                  show_seconds(seconds(*study.warm_up)))
                    : "No warm-up stands out.");
  return summary;
}

}  // namespace

Report analyse_states(const Request& request) {
  const int64_t points = request.arguments.integer("points", 1, 100'000).value_or(500);
  const auto study = std::make_shared<const Study>(study_run(request));
  Report report{.summary = study_summary(*study),
                .tables = study_tables(study, points),
                .listings = study_pictures(*study, request.arguments.text("show").value_or("time"))};
  report.warnings = study->extracted.warnings;
  report.tables.push_back(about_study(*study, request.run().engine));
  return report;
}

}  // namespace rankscope::states
