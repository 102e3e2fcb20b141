#include "features/states/model/checks.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace rankscope::model {
namespace {

constexpr double largest_trifle = 0.05;
constexpr double large_effect = 4 * largest_trifle;

using Groups = std::vector<std::vector<const Batch*>>;
using Measure = std::vector<double> Batch::*;

struct Disagreement {
  double f = 0, p_value = 1;
  double effect = 0;  ///< the largest total variation between a group and the whole
  int tests = 0;

  /// Keeps the strongest evidence, and counts the tries for Bonferroni's correction.
  void add(const Disagreement& other) {
    const int all = tests + other.tests;
    if (tests == 0 || std::pair(other.matters(), -other.p_value) > std::pair(matters(), -p_value))
      *this = other;
    tests = all;
  }
  bool matters() const { return effect > largest_trifle; }
  double corrected() const { return std::min(1.0, p_value * tests); }
};

double transitions_in(const Batch& batch) {
  return std::reduce(batch.transitions.begin(), batch.transitions.end());
}

Batch total_of(std::span<const Batch> batches) {
  return std::move(merge_batches(batches, batches.size()).front());
}

/// Each `size` in a row are a group, without the batches that lie in a gap.
Groups in_groups(std::span<const Batch> batches, size_t size) {
  Groups groups(batches.size() / size);
  for (size_t at = 0; at < batches.size(); ++at)
    if (batches[at].all_seconds > 0) groups[at / size].push_back(&batches[at]);
  return groups;
}

/// The common ones, since a rare one's batches are far from normal.
std::vector<size_t> largest_columns(const std::vector<double>& totals) {
  std::vector<size_t> columns(totals.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, std::greater(), [&](size_t column) { return totals[column]; });
  columns.resize(std::min<size_t>(columns.size(), 50));
  return columns;
}

/// One-way analysis of variance of each column's amount per second.
Disagreement compare_groups(Groups groups, const Batch& total, Measure measure) {
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  double count = 0;
  for (const auto& group : groups) count += static_cast<double>(group.size());
  const auto between_freedom = static_cast<double>(groups.size()) - 1;
  const double within_freedom = count - between_freedom - 1;
  const double scale = std::reduce((total.*measure).begin(), (total.*measure).end()) / total.all_seconds;
  Disagreement found;
  if (between_freedom < 1 || within_freedom < 1 || !(scale > 0)) return found;
  std::vector<double> distances(groups.size());
  for (const size_t column : largest_columns(total.*measure)) {
    const auto value = [&](const Batch* batch) {
      return (batch->*measure)[column] / batch->all_seconds / scale;
    };
    std::vector<double> means(groups.size());
    double mean = 0, between = 0, within = 0;
    for (size_t group = 0; group < groups.size(); ++group)
      for (const Batch* batch : groups[group]) {
        means[group] += value(batch) / static_cast<double>(groups[group].size());
        mean += value(batch) / count;
      }
    for (size_t group = 0; group < groups.size(); ++group) {
      distances[group] += std::abs(means[group] - mean) / 2;
      between += static_cast<double>(groups[group].size()) * std::pow(means[group] - mean, 2);
      for (const Batch* batch : groups[group]) within += std::pow(value(batch) - means[group], 2);
    }
    constexpr double rounding = 1e-18;
    found.f = std::max(found.f, between / between_freedom / (within / within_freedom + rounding));
    ++found.tests;
  }
  found.p_value = f_tail(found.f, between_freedom, within_freedom);
  found.effect = std::ranges::max(distances);
  return found;
}

void compare_both_measures(const Groups& groups, const Batch& total, Disagreement& found) {
  for (const Measure measure : {&Batch::seconds, &Batch::transitions})
    found.add(compare_groups(groups, total, measure));
}

Check judged(std::string name, const Disagreement& found, std::string_view compared) {
  if (found.tests == 0) return untested(std::move(name));
  const bool is_real = found.corrected() < significance;
  if (!is_real && found.effect > large_effect)
    return {std::move(name),
            std::nullopt,
            found.f,
            found.corrected(),
            found.effect,
            fmt::format("cannot tell: {} differ by {}, but scatter as widely", compared,
                        show_share(found.effect))};
  return {std::move(name),
          !(is_real && found.matters()),
          found.f,
          found.corrected(),
          found.effect,
          fmt::format("{} differ by {}{}", compared, show_share(found.effect),
                      !is_real          ? ", within their scatter"
                      : found.matters() ? ", beyond chance"
                                        : ", too little to matter")};
}

/// The chain with only what `part` saw of it.
Chain refitted(Chain chain, const Batch& part) {
  size_t column = 0;
  for (size_t at = 0; at < chain.nodes.size(); ++at) {
    Chain::Node& node = chain.nodes[at];
    node.seconds = part.seconds[at];
    int64_t exits = 0;
    for (Chain::Edge& edge : node.edges) exits += edge.count = std::llround(part.transitions[column++]);
    node.mean_holding = node.seconds / static_cast<double>(std::max<int64_t>(exits, 1));
    std::erase_if(node.edges, [](const Chain::Edge& edge) { return edge.count == 0; });
    sequences::weigh_edges(node.edges);
  }
  return chain;
}

}  // namespace

Check untested(std::string name) {
  return {.name = std::move(name), .verdict = "too few transitions to tell"};
}

Check check_stationarity(std::span<const Batch> batches) {
  Disagreement found;
  for (size_t first = 0; first < batches.size(); first += batches_per_run) {
    const auto run = batches.subspan(first, batches_per_run);
    const Batch total = total_of(run);
    if (transitions_in(total) < fewest_transitions) continue;
    // Quarters show a slow drift best, and tenths a short episode.
    for (const size_t parts : {4, 10})
      compare_both_measures(in_groups(run, batches_per_run / parts), total, found);
  }
  return judged("stationarity", found, "parts of the run");
}

Check check_pooling(std::span<const Batch> batches) {
  const Batch total = total_of(batches);
  Disagreement found;
  if (transitions_in(total) >= fewest_transitions)
    compare_both_measures(in_groups(batches, batches_per_run), total, found);
  return judged("pooling", found, "the runs");
}

Check check_held_back(std::span<const Batch> batches, const Chain& chain) {
  constexpr size_t fitted_per_run = batches_per_run * 4 / 5;
  std::array<std::vector<Batch>, 2> parts;
  Groups groups(2);
  for (size_t first = 0; first < batches.size(); first += batches_per_run) {
    parts[0].push_back(total_of(batches.subspan(first, fitted_per_run)));
    parts[1].push_back(total_of(batches.subspan(first + fitted_per_run, batches_per_run - fitted_per_run)));
  }
  for (size_t at = 0; at < batches.size(); ++at)
    if (batches[at].all_seconds > 0)
      groups[at % batches_per_run < fitted_per_run ? 0 : 1].push_back(&batches[at]);
  const Batch fitted = total_of(parts[0]), held = total_of(parts[1]);
  if (transitions_in(fitted) < fewest_transitions || held.all_seconds <= 0) return untested("held_back");
  Disagreement found = compare_groups(groups, total_of(batches), &Batch::seconds);
  const std::vector<double> predicted = long_run_shares(refitted(chain, fitted));
  found.effect = 0;
  for (size_t node = 0; node < predicted.size(); ++node)
    found.effect += std::abs(predicted[node] - held.seconds[node] / held.all_seconds) / 2;
  return judged("held_back", found, "prediction and last fifth");
}

}  // namespace rankscope::model
