// What the wrappers of the C library's functions share.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "recorder/core/clock.hpp"
#include "recorder/core/wrap.hpp"
#include "recorder/io/descriptors.hpp"
#include "recorder/io/file_names.hpp"
#include "recorder/probes/probes.hpp"

/// `shown` is the function's name in the source, so that every build of a program gives the same.
#define RANKSCOPE_CALLER(shown) (Caller{shown, __builtin_return_address(0)})

namespace rankscope::recorder::io {

/// One call, from just before it is passed on. It holds nothing meanwhile, so the call may be cancelled or
/// left by `longjmp`.
struct Watch {
  FileCall call;
  bool is_probed = probes::are_in_use.load(std::memory_order_relaxed);
  size_t probe_hits = 0;

  Watch(const Caller& caller, IoLayer layer, IoAction action, uint32_t file, int64_t offset = -1,
        bool may_ask_python = true)
      : call{.layer = layer, .action = action, .file = file, .offset = offset} {
    if (is_probed) [[unlikely]]
      probes::begin_recording(ticks());
    {
      const Busy busy;
      call.site = site_of(caller, may_ask_python);
    }
    if (is_in_mpi_call()) call.flags = format::io_flag::in_mpi;
    if (is_probed && probes::wants_calls(format::ProbeKind::io_calls)) [[unlikely]]
      probe_hits = probes::begin_call(format::ProbeKind::io_calls, caller.function, user_address(caller));
    call.begin = ticks();
    begin_call(call);
    if (is_probed) [[unlikely]]
      probes::end_recording();
  }

  void stop() {
    call.end = std::max(ticks(), call.begin);
    if (!is_probed) [[likely]]
      return;
    probes::begin_recording(call.end);
    probes::end_call(probe_hits);
  }

  void write(bool failed) {
    if (failed) call.flags |= format::io_flag::failed;
    write_call(call);
    if (is_probed) [[unlikely]]
      probes::end_recording();
  }
};

/// Python writes to standard error from its handlers of fatal signals, where its lock must not be taken.
constexpr bool may_ask_python(int descriptor) { return descriptor != STDERR_FILENO; }

/// A call that moves no data, and fails with a result below zero.
template <class Real>
auto on_descriptor(const Caller& caller, IoLayer layer, IoAction action, int descriptor, const Real& real) {
  const uint32_t file = file_of(descriptor, caller);
  if (file == no_file) return real();
  Watch watch(caller, layer, action, file, -1, may_ask_python(descriptor));
  const auto result = real();
  watch.stop();
  watch.write(result < 0);
  return result;
}

/// The descriptor is forgotten first, since another thread may get its number at once.
template <class Real>
int closing(const Caller& caller, IoLayer layer, int descriptor, const Real& real) {
  const auto forget_and_close = [&] {
    forget_descriptor(descriptor);
    return real();
  };
  const bool is_recorded = is_watching() && static_cast<size_t>(descriptor) < descriptors.size() &&
                           descriptors[descriptor].file != no_file && !is_vfork_child();
  return is_recorded ? on_descriptor(caller, layer, IoAction::close, descriptor, forget_and_close)
                     : forget_and_close();
}

/// Who calls; `recorder` also if nothing is to be recorded now.
inline Party party_if_watching(const Caller& caller) {
  if (!is_watching() || is_vfork_child()) return Party::recorder;
  const Busy busy;
  return party_of(caller);
}

/// `real` gives a descriptor. `path` names the file until then, and may be null.
template <class Real>
int opening(const Caller& caller, IoLayer layer, int folder, const char* path, const Real& real) {
  const Party party = party_if_watching(caller);
  if (party == Party::recorder) {
    const int descriptor = real();
    forget_descriptor(descriptor);
    return descriptor;
  }
  const GivenName name = [&] {
    const Busy busy;
    return name_to_open(folder, path, party);
  }();
  if (name.file == no_file && path != nullptr) {
    // It is most likely left out, and then needs no site.
    const uint64_t begin = ticks();
    const int descriptor = real();
    const uint32_t file = adopt_descriptor(descriptor, party);
    if (file == no_file) return descriptor;
    Watch late(caller, layer, IoAction::open, file);
    late.stop();
    late.call.end = std::exchange(late.call.begin, begin);
    late.write(false);
    return descriptor;
  }
  Watch watch(caller, layer, IoAction::open, name.file);
  const int descriptor = real();
  watch.stop();
  if (descriptor >= 0) watch.call.file = adopt_descriptor(descriptor, party, &name);
  watch.write(descriptor < 0);
  return descriptor;
}

}  // namespace rankscope::recorder::io
