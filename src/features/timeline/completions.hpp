// From a call to the operations that it completes, which the trace has only the other way round.
#pragma once

#include "engine/engine.hpp"

namespace rankscope::server {

/// A result of the engine. Most operations end a few calls after they began, and are found by looking back;
/// only the others are listed.
class Completions {
 public:
  explicit Completions(const Engine& engine) : trace_(engine.trace) {
    far_ = map_in_parallel(trace_.ranks.size(), [&](size_t number) {
      const Ops& ops = trace_.ranks[number].ops;
      std::vector<OpId> far;
      for (const Op& op : ops)
        if (op.done.exists() && !is_near(op.post, op.done)) far.push_back(op.id);
      std::ranges::stable_sort(far, {}, [&](OpId id) { return uint32_t{ops[id].done}; });
      return far;
    });
  }

  /// Those that another call posted. `posted` is `ops_posted_by(call)`.
  template <class Use>
  void for_each(int number, CallId call, OpSpan posted, const Use& use) const {
    const Ops& ops = trace_.ranks[number].ops;
    for (const OpId id : std::ranges::equal_range(far_[number], uint32_t{call}, {},
                                                  [&](OpId op) { return uint32_t{ops[op].done}; }))
      use(ops[id]);
    auto op = posted.begin();
    while (op != ops.begin() && is_near(op[-1].post, call)) --op;
    for (; op != posted.begin(); ++op)
      if (op->done == call) use(*op);
  }

 private:
  static bool is_near(CallId post, CallId done) { return post <= done && done - post <= 16; }

  const Trace& trace_;
  std::vector<std::vector<OpId>> far_;  ///< by rank, in the order of the calls that complete them
};

}  // namespace rankscope::server
