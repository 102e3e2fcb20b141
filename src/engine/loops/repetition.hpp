// The shortest stretch of calls that a rank repeats exactly for most of its run. It takes time linear in the
// calls.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Equal for calls from one site that move equally many bytes.
uint64_t signature_of(const Rank& rank, CallId call);

struct Repetition {
  size_t first = 0, period = 0;  ///< in calls
  size_t count = 0;
};

/// Of at least four trips that hold over half of the calls.
std::optional<Repetition> find_repetition(const Rank& rank, std::span<const CallId> calls);

}  // namespace rankscope
