// What `record` asked for.
#pragma once

#include <atomic>
#include <cstdint>

#include "format/function_class.hpp"

namespace rankscope::recorder {

constexpr uint32_t bit_of(FunctionClass kind) { return 1U << static_cast<int>(kind); }
constexpr uint32_t all_classes = UINT32_MAX;
/// These give a trace its ends and its communicators, so no pause or choice of groups leaves them out.
constexpr uint32_t essential_classes = bit_of(FunctionClass::init) | bit_of(FunctionClass::finalize);

struct Settings {
  uint32_t chosen_classes = all_classes;
  bool io = true;
  bool threads = true;
  bool callers = false;
  bool faults = false;
  bool start_paused = false;
  uint64_t sample_period_ns = 0;  ///< 0 for no samples
  bool prefer_timers = false, prefer_perf = false;
};

inline Settings settings;

/// The chosen classes, or the essential ones during a pause.
inline std::atomic<uint32_t> recorded_classes = all_classes;

void read_settings();

}  // namespace rankscope::recorder
