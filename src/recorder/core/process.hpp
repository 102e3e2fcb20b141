// The recording's life within one process: its start, the thread that keeps the log fresh, and its end.
#pragma once

#include <atomic>
#include <cstdint>

namespace rankscope::recorder {

enum class Stage {
  off,
  recording,
  exiting,  ///< still recording, for destructors that call MPI, but each call goes to the log at once
};

inline std::atomic<Stage> stage = Stage::off;

inline bool is_recording() { return stage.load(std::memory_order_acquire) != Stage::off; }

/// Starts recording, once, if `record` asked for it. On any trouble it warns and the job runs unrecorded.
void start_recording();

uint64_t process_id();

/// False in a child, even one made by `vfork`.
bool is_recorded_process();

/// Until MPI has started, no rank is this one and any may exist.
inline std::atomic<int> world_rank = -1, world_size = INT32_MAX;

/// The helper thread beats 20 times a second. A flush may come from any thread.
enum class Beat { ordinary, flush };
inline std::atomic<void (*)(Beat)> beat_listener;

/// Brings the log up to date.
[[gnu::noinline]] void flush();

/// The same from a signal handler, by way of the helper thread. False if that has not done it within a
/// second.
bool flush_from_handler();

}  // namespace rankscope::recorder
