// What each GPU did, and why it did not compute. docs/gpus.md gives the definitions.
#pragma once

#include <map>

#include "engine/time/timelines.hpp"

namespace rankscope {

/// Why a GPU ran no computing kernel.
enum class Idleness : uint8_t {
  host,
  copy,
  other_stream,
  other_rank,
  communication,
  between_kernels,
  unknown,
  unrecorded
};
inline constexpr std::array idleness_names = {"host",       "copy",          "other_stream",
                                              "other_rank", "communication", "between_kernels",
                                              "unknown",    "unrecorded"};

struct DeviceTimes {
  int rank = 0;
  uint32_t device = 0;
  /// Unions of intervals. `overlap` is in both of the first two, and `idle` in none.
  Time compute = 0, communication = 0, overlap = 0, copy = 0, idle = 0;
  std::array<Time, idleness_names.size()> lost{};  ///< with `compute`, they add up to the selected span
  Time in_short_gaps = 0;                          ///< of what is lost to the host
  uint64_t kernels = 0;
  std::map<uint32_t, Time>
      host_activities;  ///< by `Timelines::activities`: what the host did while it was late
  std::map<uint32_t, Time> copies, collectives;  ///< by site: what ran while nothing computed
  std::map<uint32_t, Time> blocked_in;           ///< by site: the host's calls that waited for those copies

  Time operator[](Idleness reason) const { return lost[static_cast<size_t>(reason)]; }
};

/// A result of the engine, for the selected part of the measured span.
struct DeviceUse {
  DeviceUse(const Engine& engine, const Selection& selection);

  std::vector<DeviceTimes> devices;  ///< by rank and number
  std::optional<double> parallel, load_balance;
};

}  // namespace rankscope
