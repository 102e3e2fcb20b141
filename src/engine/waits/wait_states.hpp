// The intervals in which a call could do nothing because another rank had not yet arrived.
// docs/analyses.md gives the definitions.
#pragma once

#include <functional>

#include "trace/model/selection.hpp"

namespace rankscope {

/// Where one call waits in several ways, the earlier kind takes the time first.
enum class WaitKind : uint8_t {
  late_sender,
  wait_at_barrier,
  wait_at_nxn,
  late_broadcast,
  early_reduce,
  early_scan,
  late_receiver,
};
constexpr size_t wait_kind_count = 7;

/// Nothing for an operation that waits for no partner.
inline std::optional<WaitKind> kind_of_wait(OpKind kind) {
  switch (kind) {
    case OpKind::receive:
    case OpKind::probe:
      return WaitKind::late_sender;
    case OpKind::send:
      return WaitKind::late_receiver;
    case OpKind::barrier:
      return WaitKind::wait_at_barrier;
    case OpKind::all_to_all:
    case OpKind::neighbourhood:
    case OpKind::other_collective:
      return WaitKind::wait_at_nxn;
    case OpKind::one_to_all:
      return WaitKind::late_broadcast;
    case OpKind::all_to_one:
      return WaitKind::early_reduce;
    case OpKind::scan:
      return WaitKind::early_scan;
    default:
      return std::nullopt;
  }
}

const char* name_of(WaitKind kind);
/// "Late sender".
const char* title_of(WaitKind kind);

struct Wait {
  Interval interval;  ///< in a row of folded polls, only the busy part of it is waiting
  CallId call;
  OpRef cause;  ///< the operation that it waited for
  WaitKind kind{};
};

/// One rank's waits, in the order of its calls. No two of one thread overlap.
Column<Wait> find_waits(const Trace& trace, const Rank& rank);
/// The same, without holding them all.
void for_each_batch_of_waits(const Trace& trace, const Rank& rank,
                             const std::function<void(std::span<const Wait>)>& use);

/// The selected part of a wait.
inline Time time_lost(const Rank& rank, int number, const Wait& wait, const Selection& selection) {
  return rank.busy_part(rank.calls[wait.call], selection.overlap(number, wait.interval));
}

}  // namespace rankscope
