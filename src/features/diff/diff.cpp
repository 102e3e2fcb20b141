#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/diff/comparison.hpp"
#include "features/diff/feature.hpp"

namespace rankscope {
namespace {

std::optional<double> allowed_growth(const Arguments& arguments) {
  const auto typed = arguments.text("fail-over");
  if (!typed) return std::nullopt;
  const std::string_view text = trimmed(*typed);
  double percent = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), percent);
  if (problem != std::errc() || trimmed(text.substr(end - text.data())) != "%" || !std::isfinite(percent) ||
      percent < 0)
    throw Error("--fail-over: '{}' is not a percentage; write it like 5%", text);
  return percent / 100;
}

Comparison compare(const Request& request) {
  const int64_t count = std::ssize(request.runs);
  const auto before = request.arguments.integer("before", 1, count - 1);
  if (!before && count > 2)
    throw Error("with {} traces, say how many of them come before the change, such as --before {}", count,
                count / 2);
  Comparison comparison{request.runs, static_cast<size_t>(before.value_or(1))};
  for (size_t i = 0; i < comparison.runs.size(); ++i) {
    Run& run = comparison.runs[i];
    const Run& first = comparison.runs[i < comparison.before ? 0 : comparison.before];
    if (run.trace.ranks.size() != first.trace.ranks.size())
      throw Error("{} cannot be a repeat of {}: it has {}, not {}; check the order and --before", run.name,
                  first.name, show_count(std::ssize(run.trace.ranks), "rank"), first.trace.ranks.size());
    // MPI_Init varies by more than many a change, and is no part of T.
    const Interval span = measured_span(run.trace);
    if (request.arguments.has("to") && run.selection.window().end < span.end)
      throw Error(
          "--to cuts {} short, so the window's length would be compared and not the run's. To compare the "
          "same work in each run, use --phase, such as --phase iteration:2-10",
          run.name);
    run.selection.keep_window(run.selection.window().within(span));
  }
  return comparison;
}

std::optional<double> growth_of(const Change& time) {
  return time.before > 0 ? std::optional(time.amount() / time.before) : std::nullopt;
}

const char* verdict_of(const Change& time) {
  if (time.is_clear()) return time.amount() > 0 ? "slower" : "faster";
  return time.amount() == 0 ? "unchanged" : "within noise";
}

std::string describe_time(const Comparison& comparison, const Change& time) {
  std::string text = fmt::format("{}: {} before, {} after", capitalised(verdict_of(time)),
                                 show_seconds(time.before), show_seconds(time.after));
  if (const auto growth = growth_of(time))
    text += fmt::format(" ({}{})", *growth < 0 ? "-" : "+", show_share(std::abs(*growth)));
  if (!time.noise) return text + ". One run of each cannot tell change from noise.";
  return text + fmt::format(". Over {} and {} runs, the change is {} +/- {} (95% confidence).",
                            comparison.before, comparison.runs.size() - comparison.before,
                            show_seconds(time.amount()), show_seconds(*time.noise));
}

/// Nothing unless every run has that figure.
std::optional<Change> change_in(const Comparison& comparison, std::span<const Efficiency> measured,
                                std::optional<double> Efficiency::* figure) {
  std::vector<double> values;
  for (const Efficiency& efficiency : measured) {
    const std::optional<double>& value = efficiency.*figure;
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return comparison.change_of(values);
}

void summarise(const Comparison& comparison, std::span<const Efficiency> measured, const Change& time,
               Report& report) {
  report.summary.push_back(describe_time(comparison, time));
  const auto parallel = change_in(comparison, measured, &Efficiency::parallel);
  const auto balance = change_in(comparison, measured, &Efficiency::load_balance);
  if (parallel && balance)
    report.summary.push_back(fmt::format(
        "Parallel efficiency went from {} to {}, load balance from {} to {}.", show_share(parallel->before),
        show_share(parallel->after), show_share(balance->before), show_share(balance->after)));
  if (comparison.ranks_before() != comparison.ranks_after())
    report.summary.push_back(fmt::format("Ranks went from {} to {}, so means per rank are compared.",
                                         comparison.ranks_before(), comparison.ranks_after()));
}

Table summary_table(const Comparison& comparison, const Change& time) {
  return {.name = "summary",
          .title = "Run time",
          .fields = {{"verdict"},
                     {"before_s", Unit::seconds},
                     {"after_s", Unit::seconds},
                     {"change_s", Unit::seconds},
                     {"noise_s", Unit::seconds},
                     {"growth", Unit::share},
                     {"before_ranks", Unit::count},
                     {"after_ranks", Unit::count}},
          .rows = {{verdict_of(time), time.before, time.after, time.amount(), time.noise, growth_of(time),
                    comparison.ranks_before(), comparison.ranks_after()}},
          .is_record = true,
          .in_text = false};
}

Table runs_table(const Comparison& comparison, std::span<const Efficiency> measured) {
  Table table{.name = "runs",
              .title = "Runs",
              .fields = {{"run"},
                         {"side"},
                         {"time_s", Unit::seconds},
                         {"ranks", Unit::count},
                         {"parallel", Unit::share},
                         {"load_balance", Unit::share},
                         {"communication", Unit::share}},
              .in_text = false};
  for (size_t i = 0; i < measured.size(); ++i) {
    const Efficiency& e = measured[i];
    table.rows.push_back({comparison.runs[i].name, i < comparison.before ? "before" : "after",
                          seconds(e.span), e.ranks.size(), e.parallel, e.load_balance, e.communication});
  }
  return table;
}

/// Why the check fails, if it does.
std::optional<std::string> failure(const Comparison& comparison, const Change& time, double allowed) {
  // A job that died early would otherwise pass as a fast one.
  for (const Run& run : std::span(comparison.runs).subspan(comparison.before))
    if (!run.trace.complete) return run.name + " is incomplete";
  if (!time.is_clear() || time.amount() <= (allowed + 1e-12) * time.before) return std::nullopt;
  return fmt::format("the run time grew by more than {:g}%", 100 * allowed);
}

Report analyse(const Request& request) {
  const auto allowed = allowed_growth(request.arguments);
  const Comparison comparison = compare(request);
  std::vector<Efficiency> measured;
  std::vector<double> spans;
  for (const Run& run : request.runs) {
    measured.push_back(measure_efficiency(run.trace, run.selection));
    spans.push_back(seconds(measured.back().span));
    if (spans.back() == 0 && (request.arguments.has("from") || request.arguments.has("to")))
      throw Error("{}: nothing of this run lies in the window, so there is nothing to compare", run.name);
  }
  const Change time = comparison.change_of(spans);
  Report report{.tables = {changed_sites(comparison), summary_table(comparison, time),
                           runs_table(comparison, measured), changed_phases(comparison),
                           changed_waits(comparison), changed_computation(comparison),
                           changed_settings(comparison)}};
  summarise(comparison, measured, time, report);
  if (allowed) {
    const auto reason = failure(comparison, time, *allowed);
    report.check_failed = reason.has_value();
    report.summary.push_back(
        reason ? fmt::format("The check fails: {}.", *reason)
               : fmt::format("The check passes: no clear growth of more than {:g}%.", 100 * *allowed));
  }
  return report;
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .help = "What changed between two runs, or two sets of repeated runs",
      .analyse = analyse,
      .options = {{"before", "N", "The first N traces are repeats before the change, and the rest after it"},
                  {"fail-over", "PERCENT", "Exit with 1 if the run time grew by more than this, such as 5%"}},
      .fewest_traces = 2,
      .most_traces = SIZE_MAX};
}

}  // namespace rankscope
