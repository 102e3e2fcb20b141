// The calls that pass a filter, as one bit a call, so that a window costs those that pass and not all.
#pragma once

#include <bit>
#include <mutex>

#include "trace/model/filter.hpp"

namespace rankscope {

/// Any thread may ask. A rank is gone through when it is first asked about.
class ChosenCalls {
 public:
  ChosenCalls(const Trace& trace, Filter filter);

  const uint64_t serial;  ///< from 1; no other object has had it

  bool has(int rank, CallId call) const {
    return !filter_.is_set() || (of(rank).bits[call / 64] >> (call % 64) & 1) != 0;
  }
  size_t count(int rank, int thread) const;

  /// Calls `use` with each of `calls` that passes, until it returns false.
  template <class Use>
  void for_each(int rank, CallSpan calls, const Use& use) const {
    if (calls.empty()) return;
    if (!filter_.is_set()) {
      for (const Call& call : calls)
        if (!use(call)) return;
      return;
    }
    const std::vector<uint64_t>& bits = of(rank).bits;
    const size_t first = calls.front().id;
    const size_t end = first + calls.size();
    for (size_t word = first / 64; word * 64 < end; ++word)
      for (uint64_t left = word == first / 64 ? bits[word] & ~uint64_t{0} << first % 64 : bits[word];
           left != 0; left &= left - 1)
        if (const size_t id = word * 64 + std::countr_zero(left); id >= end || !use(calls[id - first]))
          return;
  }

  const Filter& filter() const { return filter_; }

 private:
  struct OfRank {
    std::once_flag once;
    std::vector<uint64_t> bits;
    std::vector<size_t> counts;  ///< by thread
  };
  const OfRank& of(int rank) const;

  const Trace& trace_;
  Filter filter_;
  mutable std::vector<OfRank> ranks_;
};

}  // namespace rankscope
