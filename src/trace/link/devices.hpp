// Ties a rank's GPU streams to its host and to each other. What a reader knows is used, and the rest is
// inferred from order and time. Every outermost call on a stream must follow one of `idle_stream_name`, and
// the launches that are known must be among the rank's flows. The cost is n log n in the pieces of work.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// What a call of the runtime waits for, or has a stream wait for.
struct DeviceWait {
  CallId call;
  uint32_t awaited = 0;            ///< a stream among the rank's threads
  CallId recorded;                 ///< if it is for an event: the call that recorded it
  std::optional<uint32_t> stream;  ///< that waits; nothing if the host does
};

/// Gives the functions their roles, and the ranks their dependencies. `waits` is by rank, or empty.
void link_devices(Trace& trace, const std::vector<std::vector<DeviceWait>>& waits = {});

/// For each of `starts`, the index of the one of `launches` that began it, if any. Both are sorted.
std::vector<std::optional<size_t>> pair_in_order(std::span<const Time> launches,
                                                 std::span<const Time> starts);

}  // namespace rankscope
