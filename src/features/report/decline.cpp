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
size_t likeliest_rise(const std::vector<double>& values) {
  double mean = 0;
  for (const double value : values) mean += std::log(value) / static_cast<double>(values.size());
  double behind = 0;
  double furthest = 0;
  size_t rise = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    behind += mean - std::log(values[i]);
    if (behind <= furthest) continue;
    furthest = behind;
    rise = i + 1;
  }
  return rise;
}

/// The index from which positive `values` stay `factor` times as high. Quantiles let no outlier count.
std::optional<size_t> lasting_rise(const std::vector<double>& values, double factor) {
  const size_t rise = likeliest_rise(values);
  const size_t least = std::max(fewest_each_side, values.size() / 20);
  if (rise < least || values.size() - rise < least) return std::nullopt;
  const std::vector before(values.begin(), values.begin() + static_cast<ptrdiff_t>(rise));
  const std::vector after(values.begin() + static_cast<ptrdiff_t>(rise), values.end());
  const std::vector end(values.end() - static_cast<ptrdiff_t>(least), values.end());
  const double high = factor * quantile(before, 0.5);
  if (quantile(end, 0.5) < high || quantile(after, 0.5) < high) return std::nullopt;
  const bool is_clear = quantile(after, 0.1) > 1.1 * quantile(before, 0.9);
  return is_clear ? std::optional(rise) : std::nullopt;
}

struct Typical {
  double time, efficiency;
};

Typical typical(std::span<const Part> parts) {
  std::vector<double> times;
  std::vector<double> efficiencies;
  for (const Part& part : parts) {
    times.push_back(seconds(part.longest));
    efficiencies.push_back(part.parallel());
  }
  return {quantile(times, 0.5), quantile(efficiencies, 0.5)};
}

/// What the machine may have cost all ranks then: each waits for the one that was longest without a core.
double machine_cost(const Run& run, Interval window) {
  Time longest = 0;
  for (const Rank& rank : run.trace.ranks)
    longest = std::max(longest, time_descheduled(run.trace, rank, window).value_or(Descheduled()).time);
  return seconds(longest) * static_cast<double>(run.selection.ranks().size());
}

std::optional<Finding> describe(const Run& run, std::span<const Part> parts, size_t rise, bool is_slower) {
  const Typical before = typical(parts.first(rise));
  const Typical after = typical(parts.subspan(rise));
  const double lost = is_slower ? 1 - before.time / after.time : 1 - after.efficiency / before.efficiency;
  const double cost = lost * after.time * static_cast<double>((parts.size() - rise) * parts.back().seats);
  const Interval window{parts[rise].extent.begin, parts.back().extent.end};
  const Time total = rank_time(run.trace, run.selection);
  if (!is_significant(static_cast<Time>((cost - machine_cost(run, window)) * 1e9), total))
    return std::nullopt;
  return Finding{.kind = "decline",
                 .title = fmt::format("{} from iteration {} on", is_slower ? "Slower" : "Less efficient",
                                      parts[rise].first),
                 .message = fmt::format(
                     "Iterations {}-{} typically take {} at a parallel efficiency of {}, against {} "
                     "and {} before.",
                     parts[rise].first, parts.back().last, show_seconds(after.time),
                     show_share(after.efficiency), show_seconds(before.time), show_share(before.efficiency)),
                 .seconds = cost,
                 .share = cost / seconds(total),
                 .next = run.command_line("causes", fmt::format("--from {:.6f}s", seconds(window.begin))),
                 .start_s = seconds(window.begin),
                 .end_s = seconds(window.end)};
}

}  // namespace

std::optional<Finding> find_decline(const Run& run) {
  const std::vector<Part> parts = measure_visits(run, run.engine.get<Iterations>().visits, 1);
  std::vector<double> times;
  std::vector<double> inefficiencies;
  for (const Part& part : parts) {
    times.push_back(seconds(part.longest));
    inefficiencies.push_back(1 / std::max(part.parallel(), 0.01));
  }
  if (const auto rise = lasting_rise(times, 1.5)) return describe(run, parts, *rise, true);
  if (run.trace.hides_time()) return std::nullopt;
  if (const auto rise = lasting_rise(inefficiencies, 1.3)) return describe(run, parts, *rise, false);
  return std::nullopt;
}

}  // namespace rankscope
