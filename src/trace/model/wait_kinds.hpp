// The ways in which a call can be held up. docs/analyses.md defines each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rankscope {

/// Where one call waits in several ways, the earlier kind takes the time first. Saved traces hold these
/// numbers, so a new kind goes at the end.
enum class WaitKind : uint8_t {
  late_sender,
  wait_at_barrier,
  wait_at_nxn,
  late_broadcast,
  early_reduce,
  early_scan,
  late_receiver,
  late_post,
  early_wait,
  wait_for_progress,
  lock_contention,
  wait_at_thread_barrier,
  wait_for_thread,
  wait_for_work,  ///< idleness: it leads from a thread to the one that starts it, and is not counted as
                  ///< waiting
  wait_for_device,
};

struct WaitKindRow {
  /// Which way the data goes that the wait is about, if it goes between just these two.
  enum class Data : uint8_t { none, from_cause, to_cause };

  const char* name;
  const char* title;
  Data data = Data::none;
};

/// By `WaitKind`.
inline constexpr auto wait_kinds = std::to_array<WaitKindRow>({
    {"late_sender", "Late sender", WaitKindRow::Data::from_cause},
    {"wait_at_barrier", "Wait at barrier"},
    {"wait_at_nxn", "Wait in a collective"},
    {"late_broadcast", "Late broadcast"},
    {"early_reduce", "Early reduce"},
    {"early_scan", "Early scan"},
    {"late_receiver", "Late receiver", WaitKindRow::Data::to_cause},
    {"late_post", "Late post", WaitKindRow::Data::to_cause},
    {"early_wait", "Early wait", WaitKindRow::Data::from_cause},
    {"wait_for_progress", "Wait for progress", WaitKindRow::Data::to_cause},
    {"lock_contention", "Lock contention"},
    {"wait_at_thread_barrier", "Wait at a barrier of threads"},
    {"wait_for_thread", "Wait for a thread"},
    {"wait_for_work", "Idle"},
    {"wait_for_device", "Wait for the GPU"},
});
constexpr size_t wait_kind_count = wait_kinds.size();

constexpr const WaitKindRow& row_of(WaitKind kind) { return wait_kinds[static_cast<size_t>(kind)]; }
constexpr const char* name_of(WaitKind kind) { return row_of(kind).name; }

}  // namespace rankscope
