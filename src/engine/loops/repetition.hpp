// The shortest stretch of calls that a rank repeats exactly for most of its run. It takes time linear in the
// calls.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// How often a poll fails is chance.
inline bool is_regular(const Call& call) {
  return !call.is(Call::within_mpi | Call::folded | Call::open | Call::summed);
}

/// Those of the main thread, without its threads' runtime.
std::vector<CallId> regular_calls(const Trace& trace, const Rank& rank);

/// Equal for calls from one site that move equally many bytes.
uint64_t signature_of(const Rank& rank, CallId call);

struct Repetition {
  size_t first = 0, period = 0;  ///< in calls
  size_t count = 0;
};

/// Of at least four trips that hold over half of the calls.
std::optional<Repetition> find_repetition(const Rank& rank, std::span<const CallId> calls);

}  // namespace rankscope
