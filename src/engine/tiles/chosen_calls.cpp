#include "engine/tiles/chosen_calls.hpp"

#include <atomic>

namespace rankscope {
namespace {

uint64_t next_serial() {
  static std::atomic<uint64_t> last;
  return ++last;
}

}  // namespace

ChosenCalls::ChosenCalls(const Trace& trace, Filter filter)
    : serial(next_serial()),
      trace_(trace),
      filter_(std::move(filter)),
      ranks_(filter_.is_set() ? trace.ranks.size() : 0) {}

size_t ChosenCalls::count(int rank, int thread) const {
  const Rank& own = trace_.ranks[rank];
  if (thread >= std::ssize(own.threads)) return 0;
  return filter_.is_set() ? of(rank).counts[thread] : own.calls_of(own.threads[thread]).size();
}

const ChosenCalls::OfRank& ChosenCalls::of(int rank) const {
  OfRank& chosen = ranks_[rank];
  std::call_once(chosen.once, [&] {
    const Rank& own = trace_.ranks[rank];
    const CallFilter passes(filter_, own);
    chosen.bits.resize(own.calls.size() / 64 + 1);
    for (const Thread& thread : own.threads) {
      size_t& count = chosen.counts.emplace_back();
      for (const Call& call : own.calls_of(thread)) {
        if (!passes(call)) continue;
        chosen.bits[call.id / 64] |= uint64_t{1} << (call.id % 64);
        ++count;
      }
    }
  });
  return chosen;
}

}  // namespace rankscope
