// Decides, for each call of a wrapper, whether it is the user's own and so to be recorded.
#pragma once

#include <utility>

#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/probes/probes.hpp"

namespace rankscope::recorder {

/// Records the call if it is the user's, and passes it on in any case.
[[gnu::noinline]] int intercept(Invocation& invocation);

inline bool is_recorded(const Function& function) {
  return (recorded_classes.load(std::memory_order_relaxed) & bit_of(function.kind)) != 0;
}

/// Runs `behave` on a call that is the user's.
template <class Behave>
[[gnu::always_inline]] inline int run_call(Invocation& invocation, Thread& thread, CallLog::Mode mode,
                                           const Behave& behave) {
  const uint64_t entered = ticks();  // first, so that finding the site never counts as computation
  const size_t depth = thread.depth++;
  thread.frames[depth] = reinterpret_cast<uintptr_t>(invocation.stack);
  Call call{invocation, thread, thread.sites.site(invocation.function.name(), invocation.return_address),
            entered};
  const CallLog::Mode outer_mode = std::exchange(thread.log.mode, mode);
  const int code = behave(call);
  thread.log.mode = outer_mode;
  thread.depth = depth;
  thread.sealed = false;
  if (stage.load(std::memory_order_relaxed) == Stage::exiting) [[unlikely]]
    flush();
  return code;
}

/// `intercept` for a function that programs call very often. Its behaviour is compiled once more, for that
/// function alone, and serves wherever nothing is out of the ordinary.
template <const Function& function>
[[gnu::flatten, gnu::noinline]] int intercept_quickly(Entry entry, void* return_address, void* stack,
                                                      Word* words) {
  Invocation invocation{function, entry, return_address, stack, words};
  Thread* thread = this_thread;
  if (thread == nullptr || thread->depth > 0 || invocation.real() == nullptr || !mpi.usable ||
      !is_recording() || !is_recorded(function) || probes::are_in_use.load(std::memory_order_relaxed))
      [[unlikely]] {
    Invocation unusual = invocation;
    return intercept(unusual);
  }
  constexpr Behaviour behaviour = function.behaviour;
  return run_call(invocation, *thread, CallLog::Mode::writing, [](Call& call) { return behaviour(call); });
}

}  // namespace rankscope::recorder
