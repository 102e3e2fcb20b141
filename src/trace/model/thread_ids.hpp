// One number for each thread of a run, whether or not it made a call. A rank's threads follow each other.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

class ThreadIds {
 public:
  explicit ThreadIds(const Trace& trace) : trace_(trace) {
    for (const Rank& rank : trace.ranks) {
      const size_t sampled = rank.samples.empty() ? 0 : rank.samples.back().thread + size_t{1};
      firsts_.push_back(firsts_.back() + std::max(rank.threads.size(), sampled));
    }
  }

  size_t size() const { return firsts_.back(); }
  size_t count_of(int rank) const { return firsts_[rank + 1] - firsts_[rank]; }

  ThreadId of(int rank, size_t thread) const { return ThreadId(firsts_[rank] + thread); }
  ThreadId of_call(int number, CallId call) const {
    const Rank& rank = trace_.ranks[number];
    return of(number, rank.threads.size() > 1 ? rank.thread_of(call) : 0);
  }

 private:
  const Trace& trace_;
  std::vector<size_t> firsts_{0};  ///< by rank, and one more
};

}  // namespace rankscope
