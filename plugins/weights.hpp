// A problem in the terms of libraries that know no pins, or only whole numbers.
#pragma once

#include <rankscope/balancer.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace rankscope::plugins {

/// The load that may move, and the parts that have room for it beside their pinned elements.
struct FreeLoad {
  std::vector<float> costs;    ///< 0 for pinned elements
  std::vector<int32_t> parts;  ///< those with room, in order
  std::vector<double> shares;  ///< of `costs`, for each of `parts`

  /// From indexes of `parts` to the parts themselves.
  template <class Index>
  void write_answer(const std::vector<Index>& indexes, int32_t* answer) const {
    std::ranges::transform(indexes, answer, [&](Index index) { return parts.at(index); });
  }
};

inline double sum_of(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

template <class Values>
bool all_equal(const Values& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end();
}

inline std::span<const float> edge_bytes_of(const rankscope_problem& problem) {
  return {problem.edge_bytes, static_cast<size_t>(problem.first_edge[problem.elements])};
}

/// Fills parts to a common level, like water; those whose pinned load is above it get nothing.
inline FreeLoad free_load(const rankscope_problem& problem) {
  FreeLoad load{{problem.costs, problem.costs + problem.elements}};
  std::vector<double> pinned(problem.parts);
  for (int32_t element = 0; element < problem.elements && problem.is_pinned != nullptr; ++element) {
    if (problem.is_pinned[element] == 0) continue;
    pinned[problem.current[element]] += load.costs[element];
    load.costs[element] = 0;
  }
  const double total = sum_of(load.costs);
  for (int32_t part = 0; part < problem.parts; ++part)
    if (problem.shares[part] > 0) load.parts.push_back(part);

  double level = 0;
  const auto room = [&](int32_t part) { return level * problem.shares[part] - pinned[part]; };
  do {
    double sum = total;
    double shares = 0;
    for (const int32_t part : load.parts) {
      sum += pinned[part];
      shares += problem.shares[part];
    }
    level = sum / shares;
  } while (total > 0 &&
           std::erase_if(load.parts, [&](int32_t part) { return room(part) < 1e-9 * total; }) > 0 &&
           !load.parts.empty());
  for (const int32_t part : load.parts) load.shares.push_back(room(part) / total);
  if (total == 0) load.parts.clear();
  return load;
}

/// Answers where there is nothing to choose, which the libraries refuse. False if there is.
inline bool answer_if_trivial(const rankscope_problem& problem, const FreeLoad& load, int32_t* answer) {
  if (load.parts.size() > 1) return false;
  for (int32_t element = 0; element < problem.elements; ++element) {
    const int32_t current = problem.current != nullptr ? problem.current[element] : 0;
    answer[element] = load.parts.empty() ? current : load.parts[0];
  }
  return true;
}

/// Each is at least 1.
template <class Integer, class Values>
std::vector<Integer> scaled_to_integers(const Values& values, double factor) {
  std::vector<Integer> result;
  result.reserve(values.size());
  for (const double value : values)
    result.push_back(static_cast<Integer>(std::max(1.0, value * factor + 0.5)));
  return result;
}

/// In proportion to `values`, adding up to about `total`; all 1 if they are equal.
template <class Integer>
std::vector<Integer> integer_weights(std::span<const float> values, double total) {
  return scaled_to_integers<Integer>(values, all_equal(values) ? 0 : total / sum_of(values));
}

/// How many steps' halo bytes a repartitioner weighs against migrating once. It is Zoltan's default.
constexpr double steps_between_partitions = 100;

}  // namespace rankscope::plugins
