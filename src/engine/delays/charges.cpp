#include "engine/delays/charges.hpp"

#include <cmath>

#include "engine/time/descheduled.hpp"
#include "engine/time/samples.hpp"

namespace rankscope {
namespace {

/// The positive scores. Where most of their sum stands clear of the noise, only those that do.
template <class Key>
std::map<Key, double> clear_scores(const std::map<Key, Score>& scores) {
  std::map<Key, double> positive;
  std::map<Key, double> clear;
  double balance = 0;
  for (const auto& [key, score] : scores) {
    if (score.sum <= 0) continue;
    const bool is_clear = score.sum > 1.5 * std::sqrt(score.variance);
    positive[key] = score.sum;
    if (is_clear) clear[key] = score.sum;
    balance += is_clear ? score.sum : -score.sum;
  }
  return balance > 0 ? clear : positive;
}

template <class Key>
double sum_of(const std::map<Key, double>& parts) {
  double sum = 0;
  for (const auto& [key, part] : parts) sum += part;
  return sum;
}

struct FunctionScores {
  std::map<uint32_t, Score> lines;
  std::map<uint32_t, std::map<uint32_t, double>> callers_by_line;
};

void add_lines(int rank, const FunctionScores& function, const Cost& cost, std::vector<Item>& items) {
  const auto lines = clear_scores(function.lines);
  const double total = sum_of(lines);
  for (const auto& [line, score] : lines) {
    const auto& callers = function.callers_by_line.at(line);
    const uint32_t caller =
        std::ranges::max_element(callers, {}, [](const auto& entry) { return entry.second; })->first;
    items.push_back({rank, {}, LocationId(line), LocationId(caller), cost.times(score / total)});
    items.back().cost.peak = function.lines.at(line).peak;
  }
}

/// Gives the share of `computation` that it has made items of.
double add_sampled(const Trace& trace, int rank, const Charges& charges, const Cost& computation,
                   std::vector<Item>& items) {
  using Function = std::pair<std::string, std::string>;
  std::map<Function, Score> totals;
  std::map<Function, FunctionScores> details;
  for (const auto& [id, score] : std::map(charges.by_frame.begin(), charges.by_frame.end())) {
    const Frame& frame = trace.frames[own_frame(trace, FrameId(id))];
    const Location& location = trace.locations[frame.location];
    const Function function(location.caller, location.module);
    // Without lines, an address says no more than its function, so the first that is met stands for all.
    auto& [lines, callers_by_line] = details[function];
    const uint32_t line =
        location.file.empty() && !lines.empty() ? lines.begin()->first : uint32_t{frame.location};
    totals[function].add(score);
    lines[line].add(score);
    callers_by_line[line][frame.parent.exists() ? trace.frames[frame.parent].location : LocationId()] +=
        score.sum;
  }
  // Chance alone puts one function in a thousand this far above the other ranks.
  constexpr double deviations = 3;
  std::map<Function, double> functions;
  Score all;
  for (const auto& [function, score] : totals) {
    if (score.sum > deviations * std::sqrt(score.variance)) functions[function] = score.sum;
    all.add(score);
  }
  // Samples come at a fixed rate, so a function that has most of them varies only as much as the rest do.
  for (const auto& [function, score] : totals)
    if (const double rest = std::max(all.variance - score.variance, all.variance / 8);
        functions.empty() && score.sum > std::max(0.7 * computation.all, deviations * std::sqrt(rest)))
      functions[function] = score.sum;
  const double total = sum_of(functions);
  if (total <= 0 || computation.all <= 0) return 0;
  constexpr double most = 0.7;
  constexpr double stray = 0.15;
  const double explained = total / share_on_core(trace, trace.ranks[rank]) / computation.all;
  const double share = explained > most ? 1 : explained > stray ? explained : 0;
  for (const auto& [function, score] : functions)
    if (share > 0) add_lines(rank, details.at(function), computation.times(share * score / total), items);
  return share;
}

}  // namespace

void Charges::add(const Charges& other) {
  for (const auto& [activity, cost] : other.by_activity) by_activity[activity].add(cost);
  for (const auto& [frame, score] : other.by_frame) by_frame[frame].add(score);
}

void Charges::add_samples(std::span<const Sample> samples, double weight, const Peak& peak) {
  constexpr size_t enough = 2048;
  const size_t stride = samples.size() / enough + 1;
  weight *= static_cast<double>(stride);
  for (size_t i = 0; i < samples.size(); i += stride)
    by_frame[samples[i].frame].add({weight, weight * weight, peak});
}

std::vector<Item> itemise(const Timelines& timelines, int rank, const Charges& charges) {
  const std::map in_order(charges.by_activity.begin(), charges.by_activity.end());
  Cost computation;
  for (const auto& [activity, cost] : in_order)
    if (timelines.activities[activity].is_own_code()) computation.add(cost);
  std::vector<Item> items;
  const double sampled = add_sampled(timelines.trace, rank, charges, computation, items);
  for (const auto& [id, cost] : in_order) {
    const Activity& activity = timelines.activities[id];
    if (const Cost left = cost.times(activity.is_own_code() ? 1 - sampled : 1); left.all > 0)
      items.push_back({rank, activity, {}, {}, left});
  }
  return items;
}

}  // namespace rankscope
