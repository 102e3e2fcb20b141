// Disjoint sets of small numbers.
#pragma once

#include <numeric>
#include <vector>

namespace rankscope::patterns {

class Partition {
 public:
  explicit Partition(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  /// The lowest member of its set.
  size_t find(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(size_t a, size_t b) {
    a = find(a);
    b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  /// Each in rising order, and by their lowest members.
  std::vector<std::vector<size_t>> sets() {
    std::vector<std::vector<size_t>> all(parents_.size());
    for (size_t member = 0; member < all.size(); ++member) all[find(member)].push_back(member);
    std::erase_if(all, [](const auto& set) { return set.empty(); });
    return all;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace rankscope::patterns
