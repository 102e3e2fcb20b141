#include "features/report/decline.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "engine/loops/main_loop.hpp"
#include "engine/time/descheduled.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/crowding.hpp"

namespace rankscope {
namespace {

constexpr size_t fewest_each_side = 10;

/// Where the logarithms have fallen furthest behind their mean, which is at the step if there is one.
size_t likeliest_rise(std::span<const double> logarithms) {
  double mean = 0;
  for (const double value : logarithms) mean += value / static_cast<double>(logarithms.size());
  double behind = 0;
  double furthest = 0;
  size_t rise = 0;
  for (size_t i = 0; i < logarithms.size(); ++i) {
    behind += mean - logarithms[i];
    if (behind <= furthest) continue;
    furthest = behind;
    rise = i + 1;
  }
  return rise;
}

template <class Value>
std::vector<double> values_of(std::span<const Pace> paces, const Value& value) {
  std::vector<double> values;
  values.reserve(paces.size());
  std::ranges::transform(paces, std::back_inserter(values), value);
  return values;
}

/// The index from which a positive `value` stays `factor` times as high. Quantiles let no outlier count.
template <class Value>
std::optional<size_t> lasting_rise(std::span<const Pace> paces, const Value& value, double factor) {
  const size_t rise =
      likeliest_rise(values_of(paces, [&](const Pace& pace) { return std::log(value(pace)); }));
  const size_t least = std::max(fewest_each_side, paces.size() / 20);
  if (rise < least || paces.size() - rise < least) return std::nullopt;
  const auto level = [&](std::span<const Pace> some, double share) {
    return quantile(values_of(some, value), share);
  };
  const auto before = paces.first(rise), after = paces.subspan(rise);
  // Most runs fail the first test, and counting shows that sooner than a median would.
  const double last = level(paces.last(least), 0.5);
  const size_t low =
      std::ranges::count_if(before, [&](const Pace& pace) { return factor * value(pace) <= last; });
  if (low <= (before.size() - 1) / 2 || level(after, 0.5) < factor * level(before, 0.5)) return std::nullopt;
  return level(after, 0.1) > 1.1 * level(before, 0.9) ? std::optional(rise) : std::nullopt;
}

struct Typical {
  double time, efficiency;
};

Typical typical(std::span<const Pace> paces) {
  return {quantile(values_of(paces, &Pace::seconds), 0.5), quantile(values_of(paces, &Pace::parallel), 0.5)};
}

/// What the machine may have cost all ranks then: each waits for the one that was longest without a core.
double machine_cost(const Run& run, Interval window) {
  Time longest = 0;
  for (const Rank& rank : run.trace.ranks)
    longest = std::max(longest, time_descheduled(run.trace, rank, window).value_or(Descheduled()).time);
  return seconds(longest) * static_cast<double>(run.selection.ranks().size());
}

std::optional<Finding> describe(const Run& run, std::span<const Pace> paces, size_t rise, bool is_slower) {
  const Visits& visits = run.engine.get<Iterations>().visits;
  const Part first = measure_visit(run, visits, paces[rise].visit);
  const Part last = measure_visit(run, visits, paces.back().visit);
  const Typical before = typical(paces.first(rise));
  const Typical after = typical(paces.subspan(rise));
  const double lost = is_slower ? 1 - before.time / after.time : 1 - after.efficiency / before.efficiency;
  const double cost = lost * after.time * static_cast<double>((paces.size() - rise) * last.seats);
  const Interval window{first.extent.begin, last.extent.end};
  const Time total = rank_time(run.trace, run.selection);
  if (!is_significant(static_cast<Time>((cost - machine_cost(run, window)) * 1e9), total))
    return std::nullopt;
  return Finding{.kind = "decline",
                 .title = fmt::format("{} from iteration {} on", is_slower ? "Slower" : "Less efficient",
                                      paces[rise].visit),
                 .message = fmt::format(
                     "Iterations {}-{} typically take {} at a parallel efficiency of {}, against {} "
                     "and {} before.",
                     paces[rise].visit, paces.back().visit, show_seconds(after.time),
                     show_share(after.efficiency), show_seconds(before.time), show_share(before.efficiency)),
                 .seconds = cost,
                 .share = cost / seconds(total),
                 .next = run.command_line("causes", fmt::format("--from {:.6f}s", seconds(window.begin))),
                 .start_s = seconds(window.begin),
                 .end_s = seconds(window.end)};
}

}  // namespace

std::optional<Finding> find_decline(const Run& run) {
  const std::vector<Pace> paces = measure_paces(run, run.engine.get<Iterations>().visits);
  const auto time = [](const Pace& pace) { return pace.seconds; };
  const auto inefficiency = [](const Pace& pace) { return 1 / std::max(pace.parallel, 0.01); };
  if (const auto rise = lasting_rise(paces, time, 1.5)) return describe(run, paces, *rise, true);
  if (run.trace.hides_time()) return std::nullopt;
  if (const auto rise = lasting_rise(paces, inefficiency, 1.3)) return describe(run, paces, *rise, false);
  return std::nullopt;
}

}  // namespace rankscope
