#include "recorder/mpi/intercept.hpp"

#include <utility>

#include "recorder/core/absent_functions.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/rebinding.hpp"

namespace rankscope::recorder {
namespace {

bool initialises(const Function& function) {
  return function.behaviour == init || function.behaviour == session_init;
}

[[gnu::noinline]] bool find_real(Invocation& invocation) {
  hide_absent_functions();  // the program may have loaded its MPI only now
  const Function& function = invocation.function;
  void* real = find_hidden_symbol(invocation.entry == Entry::mpi ? function.name() : function.pmpi_name);
  function.next_for(invocation.entry) = real;
  if (real == nullptr)
    warn_once("the program calls %s, but has loaded no MPI that defines it", function.name());
  return real != nullptr;
}

/// A state may start the recording before MPI_Init, while the library is still unknown.
std::atomic<bool> knows_library;

bool follows_mpi() { return knows_library.load(std::memory_order_acquire) && is_recording(); }

[[gnu::noinline]] bool start_if_first(const Function& function) {
  static Mutex mutex;
  static bool tried = false;
  if (!initialises(function)) return false;
  const KeepErrno keep;
  const Lock lock(mutex);
  if (!tried && find_library()) {
    rebind_new_modules(nullptr);
    start_recording();
    knows_library = true;
  }
  tried = true;
  return follows_mpi();
}

CallLog::Mode mode_for(const Function& function) {
  if (is_recorded(function)) [[likely]]
    return CallLog::Mode::writing;
  if (std::string_view(function.name()) == "MPI_Abort") return CallLog::Mode::writing;
  return (settings.chosen_classes & bit_of(function.kind)) != 0 ? CallLog::Mode::counting
                                                                : CallLog::Mode::ignoring;
}

/// For a call that arrives while another seems to be under way on the same thread.
[[gnu::noinline]] bool admit_nested(Thread& thread, const Invocation& invocation) {
  // A nested call lies deeper in the stack. Any other was left by an exception or a longjmp.
  // Callers push more or fewer arguments, while a call through MPI adds several whole frames.
  constexpr uintptr_t slack = 128;
  const auto frame = reinterpret_cast<uintptr_t>(invocation.stack);
  for (; thread.depth > 0 && frame + slack >= thread.frames[thread.depth - 1]; --thread.depth) {
    if (const auto abandon = std::exchange(thread.abandon, nullptr)) abandon(thread);
    if (!thread.polling) thread.log.leave(ticks());
    thread.sealed = thread.polling = false;
  }
  if (thread.depth == 0) return true;
  if (thread.sealed || thread.depth == thread.frames.size()) return false;
  // A profiling tool's PMPI_ call is the same call again, on its way down.
  if (invocation.entry == Entry::pmpi && thread.sites.origin(invocation.return_address) != Origin::binding)
    return false;
  return thread.sites.is_from_user(invocation.return_address);
}

[[gnu::noinline]] int run_probed(Call& call, Thread& thread, Invocation& invocation) {
  constexpr auto kind = format::ProbeKind::mpi_calls;
  invocation.is_probed = true;
  probes::begin_recording(call.entered);
  const size_t hits = !probes::wants_calls(kind)
                          ? 0
                          : probes::begin_call(kind, invocation.function.name(),
                                               thread.sites.beyond_binding(invocation.return_address));
  const int code = invocation.function.behaviour(call);
  probes::end_call(hits);
  probes::end_recording();
  return code;
}

}  // namespace

int Invocation::forward_probed(Invocation copy) {
  probes::end_recording();
  const int code = copy.call_real();
  probes::begin_recording(ticks());
  return code;
}

int intercept(Invocation& invocation) {
  if (invocation.real() == nullptr && !find_real(invocation)) [[unlikely]]
    return mpi.error_other;
  const Function& function = invocation.function;
  if (!follows_mpi() && !start_if_first(function)) [[unlikely]]
    return invocation.forward();
  Thread* thread = this_thread != nullptr ? this_thread : attach_thread();
  if (thread == nullptr || (thread->depth > 0 && !admit_nested(*thread, invocation))) [[unlikely]]
    return invocation.forward();
  return run_call(invocation, *thread, mode_for(function), [&](Call& call) {
    if (probes::are_in_use.load(std::memory_order_relaxed) && mpi.usable)
      return run_probed(call, *thread, invocation);
    return mpi.usable || initialises(function) ? function.behaviour(call) : plain(call);
  });
}

}  // namespace rankscope::recorder
