// Each rank's skyline and the whole job's load, as tables and as drawings.
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/paging/tables.hpp"
#include "report/plot.hpp"

namespace rankscope::paging {
namespace {

constexpr size_t drawn_columns = 60;

Row skyline_row(const Skyline& skyline, Interval bin) {
  const Usage& usage = skyline.usage;
  const double selected = usage.selected_seconds(bin);
  const bool has_size = selected > 0 && !usage.resident.empty() && usage.resident.times().front() < bin.end;
  const auto rate = [&](double faults) { return selected > 0 ? Cell(faults / selected) : Cell(); };
  return {usage.rank,
          seconds(bin.begin),
          seconds(bin.end),
          rate(usage.faults(bin)),
          rate(usage.rise(usage.major, bin)),
          has_size ? Cell(whole(usage.resident.highest(bin))) : Cell(),
          selected > 0 && skyline.peaks_within(bin)};
}

/// Of all ranks, at the end of a bin.
struct JobLoad {
  double time = 0, resident = 0, rate = 0, faults = 0, read = 0, written = 0;
};

JobLoad job_load_in(const Study& study, Interval bin) {
  JobLoad load{.time = seconds(bin.end)};
  for (const Skyline& skyline : study.ranks) {
    const Usage& usage = skyline.usage;
    if (!usage.resident.empty() && usage.resident.times().front() < bin.end)
      load.resident += usage.resident.at(bin.end);
    const double faults = usage.faults(bin);
    if (bin.length() > 0) load.rate += faults / seconds(bin.length());
    load.faults += faults + usage.initial(usage.minor, bin) + usage.initial(usage.major, bin);
    load.read += usage.amount(usage.read, bin);
    load.written += usage.amount(usage.written, bin);
  }
  return load;
}

std::vector<JobLoad> cumulative_load(const Study& study, size_t points) {
  if (study.ranks.empty() || study.span.length() == 0) return {};
  const Bins bins{study.span, points};
  auto loads = map_in_parallel(points, [&](size_t index) { return job_load_in(study, bins[index]); });
  for (size_t i = 1; i < points; ++i) {
    loads[i].faults += loads[i - 1].faults;
    loads[i].read += loads[i - 1].read;
    loads[i].written += loads[i - 1].written;
  }
  return loads;
}

/// Those with the most faults, in the order of ranks.
std::vector<const Skyline*> skylines_to_draw(const Study& study) {
  constexpr size_t most = 16;
  std::vector<std::pair<double, const Skyline*>> order;
  order.reserve(study.ranks.size());
  for (const Skyline& skyline : study.ranks) order.emplace_back(-skyline.usage.faults(study.span), &skyline);
  std::ranges::sort(order);
  std::vector<const Skyline*> chosen(std::min(most, order.size()));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = order[i].second;
  std::ranges::sort(chosen);
  return chosen;
}

Listing draw_skylines(const Study& study) {
  const Bins bins{study.span, drawn_columns};
  const std::vector<const Skyline*> chosen = skylines_to_draw(study);
  const auto rate = [&](const Skyline* skyline, size_t bin) {
    return std::max(0.0, skyline->usage.faults(bins[bin]) / seconds(std::max<Time>(1, bins[bin].length())));
  };
  double top = 1;
  for (const Skyline* skyline : chosen)
    for (size_t bin = 0; bin < bins.count; ++bin) top = std::max(top, rate(skyline, bin));
  constexpr std::array blocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const Skyline* skyline : chosen) {
    text += fmt::format("rank {:>5} ", skyline->usage.rank);
    for (size_t bin = 0; bin < bins.count; ++bin) {
      const auto height =
          static_cast<size_t>(std::lround(std::min(1.0, rate(skyline, bin) / top) * (blocks.size() - 1)));
      text += skyline->peaks_within(bins[bin]) ? blocks[height] : rate(skyline, bin) > 0 ? "." : " ";
    }
    text += "|\n";
  }
  text += fmt::format("{:11}{:<{}}{:>{}}\n", "", show_seconds(seconds(study.span.begin)), drawn_columns / 2,
                      show_seconds(seconds(study.span.end)), drawn_columns / 2);
  const std::string which = chosen.size() < study.ranks.size()
                                ? fmt::format(" of the {} ranks that fault most", chosen.size())
                                : "";
  return {fmt::format("Skylines{} (peaks up to {} faults a second; dots are background)", which,
                      show_count(whole(top))),
          text};
}

}  // namespace

Table skyline_table(const std::shared_ptr<const Study>& study, size_t points) {
  const Bins bins{study->span, study->span.length() > 0 ? points : 0};
  const auto stream = [study, bins](const RowVisitor& visit) {
    for (const Skyline& skyline : study->ranks)
      for (size_t bin = 0; bin < bins.count; ++bin)
        if (!visit(skyline_row(skyline, bins[bin]))) return;
  };
  return {.name = "skyline",
          .title = "Fault rates over time",
          .fields = {{"rank", Unit::number},
                     {"start_s", Unit::moment},
                     {"end_s", Unit::moment},
                     {"rate"},
                     {"major_rate"},
                     {"resident_bytes", Unit::bytes},
                     {"is_peak"}},
          .stream = stream,
          .streamed_rows = study->ranks.size() * bins.count,
          .in_text = false};
}

Table load_table(const Study& study, size_t points) {
  Table table{.name = "load",
              .title = "The whole job's load",
              .fields = {{"time_s", Unit::moment},
                         {"resident_bytes", Unit::bytes},
                         {"fault_rate"},
                         {"faults", Unit::count},
                         {"storage_read_bytes", Unit::bytes},
                         {"storage_written_bytes", Unit::bytes}},
              .in_text = false};
  table.rows.reserve(points);
  for (const JobLoad& load : cumulative_load(study, points))
    table.rows.push_back({load.time, whole(load.resident), load.rate, whole(load.faults), whole(load.read),
                          whole(load.written)});
  return table;
}

std::vector<Listing> drawings(const Study& study) {
  const std::vector<JobLoad> loads = cumulative_load(study, Plot().columns);
  if (loads.empty()) return {};
  const auto series = [&](const char* name, double JobLoad::* amount) {
    PlotSeries line{.name = name};
    line.points.reserve(loads.size());
    for (const JobLoad& load : loads) line.points.push_back({load.time, load.*amount});
    return line;
  };
  const PlotAxis time{.label = "time", .show = show_seconds};
  const Plot faults{.x = time,
                    .y = {.label = "faults", .show = [](double count) { return show_count(whole(count)); }},
                    .series = {series("faults", &JobLoad::faults)},
                    .rows = 7};
  const Plot bytes{.x = time,
                   .y = {.label = "bytes", .show = [](double size) { return show_bytes(size); }},
                   .series = {series("resident", &JobLoad::resident), series("read so far", &JobLoad::read),
                              series("written so far", &JobLoad::written)},
                   .rows = 7};
  return {draw_skylines(study),
          {"The whole job's faults so far", draw_plot(faults)},
          {"The whole job's load on memory and storage", draw_plot(bytes)}};
}

}  // namespace rankscope::paging
