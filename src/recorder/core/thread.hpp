// What the recorder keeps for each thread that calls MPI: about 650 KB, however long the run.
#pragma once

#include "recorder/core/call_log.hpp"
#include "recorder/core/sites.hpp"

namespace rankscope::recorder {

struct Thread {
  /// The stack addresses of the wrappers that are under way, outermost first.
  std::array<uintptr_t, 4> frames{};
  size_t depth = 0;
  /// The innermost call keeps state that a call from a callback would disturb.
  bool sealed = false;
  /// The innermost call has not written its entry.
  bool polling = false;

  CallLog log;
  SiteCache sites;
  Room<uint8_t> scratch;

  bool in_use = false;
  Thread* next = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline thread_local Thread* this_thread = nullptr;

void begin_threads();

/// Sets up `this_thread`; null when memory is short. An ended thread's memory serves the next one.
[[gnu::noinline]] Thread* attach_thread();

void drain_threads();

}  // namespace rankscope::recorder
