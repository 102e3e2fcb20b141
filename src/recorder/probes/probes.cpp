// The start of the probes, and those that need no breakpoint: phases, macros and calls.
#include "recorder/probes/probes.hpp"

#include <unistd.h>

#include <utility>

#include "format/launcher_environment.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/process.hpp"
#include "recorder/probes/breakpoints.hpp"
#include "recorder/probes/probed_thread.hpp"

namespace rankscope::recorder::probes {
namespace {

using format::ProbeKind;

std::atomic<bool> has_started, wants_phases, wants_mpi_calls, wants_io_calls, has_probes_in_code;
uint64_t module_changes;  // under `probed_mutex`

/// Runs `work` with the calling thread's state, unless the recorder itself has come here.
template <class Work>
void on_this_thread(Work work) {
  if (!has_started || !is_recording() || !AtWork::is_possible()) return;
  const AtWork at_work;
  const KeepErrno keep;
  const Stamp came = Stamp::on_entering();
  ProbedThread* thread = find_this_thread();
  if (thread == nullptr) {
    const Lock lock(probed_mutex);
    thread = probed_thread(gettid());
  }
  if (thread == nullptr) return;
  if (!are_in_use.load(std::memory_order_relaxed)) are_in_use = true;
  thread->meter.enter(came);
  work(*thread);
  thread->meter.leave();
}

/// 0 when memory is short.
uint64_t next_hit_number(ProbedThread& thread, const Probe& probe) {
  uint64_t* counts = thread.hit_counts.reserve(probe.number + 1);
  if (counts == nullptr) return 0;
  while (thread.counted_probes <= probe.number) counts[thread.counted_probes++] = 0;
  return ++counts[probe.number];
}

void forget_hit(ProbedThread& thread, size_t index) {
  std::shift_left(thread.open.begin() + index, thread.open.begin() + thread.open_count--, 1);
}

bool open_hit(ProbedThread& thread, Probe& probe, Values values = {}) {
  const uint64_t number = next_hit_number(thread, probe);
  if (number == 0) return false;
  if (thread.open_count == thread.open.size()) {
    thread.meter.abandon(thread.open.front());
    forget_hit(thread, 0);
  }
  thread.meter.begin(thread.open[thread.open_count++], probe, number, values);
  return true;
}

/// Ends the innermost open hit whose probe fits.
template <class Fits>
void close_hit(ProbedThread& thread, Fits fits, Values values = {}) {
  for (size_t index = thread.open_count; index-- > 0;) {
    if (!fits(*thread.open[index].probe)) continue;
    thread.meter.end(thread.open[index], values);
    return forget_hit(thread, index);
  }
}

void close_hit_of(ProbedThread& thread, const Probe& probe, Values values = {}) {
  close_hit(thread, [&](const Probe& open) { return &open == &probe; }, values);
}

template <class Action>
void for_phase(const char* name, Action action) {
  if (!wants_phases) return;
  on_this_thread([&](ProbedThread& thread) {
    for (Probe& probe : planned_probes())
      if (probe.is_on && probe.plan.kind == ProbeKind::phase && probe.plan.match == name)
        action(thread, probe);
  });
}

template <class Action>
void for_macro(const char* name, int count, const rankscope_value* values, Action action) {
  if (name == nullptr) return;
  start_if_without_mpi();
  on_this_thread([&](ProbedThread& thread) {
    for (Probe* probe = probe_for_macro(name); probe != nullptr; probe = probe->namesake)
      if (probe->is_on) action(thread, *probe, Values(values, values != nullptr ? std::max(count, 0) : 0));
  });
}

bool takes_call(const Probe& probe, const char* function, const void* return_address) {
  if (probe.awaits_module) return false;
  const uint64_t offset = reinterpret_cast<uintptr_t>(return_address) - 1 - probe.bias;
  bool is_at_site = probe.plan.ranges.empty();
  for (format::ByteReader in(probe.plan.ranges); !in.at_end() && !is_at_site;) {
    const format::CodeRange range{in.number(), in.number()};
    is_at_site = offset >= range.begin && offset < range.end;
  }
  return is_at_site && (probe.plan.match.empty() || probe.plan.match == function);
}

bool lies_in_code(const Probe& probe) { return !probe.plan.entries.empty() || !probe.plan.ranges.empty(); }

}  // namespace

void start() {
  const KeepErrno keep;
  read_plan(world_rank >= 0 ? world_rank.load()
                            : static_cast<int>(std::max<long>(0, format::launcher_rank())));
  for (Probe& probe : planned_probes()) {
    if (!probe.is_on) continue;
    are_in_use = true;
    probe.awaits_module = lies_in_code(probe);
    if (probe.awaits_module) has_probes_in_code = true;
    if (probe.wants(format::ProbeField::cpu_time)) cpu_time_is_wanted = true;
    if (probe.plan.kind == ProbeKind::phase) wants_phases = true;
    if (probe.plan.kind == ProbeKind::mpi_calls) wants_mpi_calls = true;
    if (probe.plan.kind == ProbeKind::io_calls) wants_io_calls = true;
    if (probe.wants(format::ProbeField::minor_faults) || probe.wants(format::ProbeField::major_faults))
      faults_are_wanted = true;
  }
  has_started = true;
  const AtWork at_work;
  follow_modules();
  arm_breakpoints();
}

void follow_modules() {
  if (!has_probes_in_code) return;
  const Lock lock(probed_mutex);
  if (const uint64_t changes = count_module_changes(); std::exchange(module_changes, changes) == changes)
    return;
  for (Probe& probe : planned_probes()) {
    if (!probe.is_on || !lies_in_code(probe)) continue;
    const std::optional<uintptr_t> bias = bias_of_module(probe.plan.build_id, probe.plan.module_path);
    if (bias ? !probe.awaits_module && *bias == probe.bias : probe.awaits_module.load()) continue;
    probe.bias = bias.value_or(0);
    probe.awaits_module = !bias;
    probe.has_had_module = true;
    move_breakpoints(probe);
  }
}

void after_unloading() {
  if (!has_started || !is_recording() || !AtWork::is_possible()) return;
  const AtWork at_work;
  const KeepErrno keep;
  follow_modules();
}

void keep_watch() {
  check_breakpoint_signal();
  follow_modules();  // for a thread that blocks the signal while it opens a library
  const Lock lock(probed_mutex);
  release_ended_threads();
}

void drain() {
  if (stage == Stage::exiting) {
    check_breakpoint_signal();
    const Lock lock(probed_mutex);
    for (ProbedThread* thread = newest_probed; thread != nullptr; thread = thread->next)
      for (Watch& watch : thread->watches) watch.count_unseen();
    for (Probe& probe : planned_probes())
      if (probe.awaits_module && !probe.has_had_module)
        note_problem(probe, "its binary was never loaded, or has been rebuilt");
  }
  drain_probe_log();
}

void begin_phase(const char* name) {
  for_phase(name, [](ProbedThread& thread, Probe& probe) { open_hit(thread, probe); });
}

void end_phase(const char* name) {
  for_phase(name, [](ProbedThread& thread, Probe& probe) { close_hit_of(thread, probe); });
}

void begin_recording(uint64_t since) {
  if (this_probed == nullptr || !AtWork::is_possible()) return;
  const AtWork at_work;
  this_probed->meter.begin_recording(since);
}

void end_recording() {
  if (this_probed == nullptr || !AtWork::is_possible()) return;
  const AtWork at_work;
  this_probed->meter.end_recording();
}

bool wants_calls(ProbeKind kind) { return kind == ProbeKind::mpi_calls ? wants_mpi_calls : wants_io_calls; }

size_t begin_call(ProbeKind kind, const char* function, const void* return_address) {
  size_t hits = 0;
  on_this_thread([&](ProbedThread& thread) {
    const auto awaits = [&](const Probe& probe) { return probe.plan.kind == kind && probe.awaits_module; };
    if (std::ranges::any_of(planned_probes(), awaits)) follow_modules();
    for (Probe& probe : planned_probes())
      if (probe.is_on && probe.plan.kind == kind && takes_call(probe, function, return_address))
        hits += open_hit(thread, probe) ? 1 : 0;
  });
  return hits;
}

void end_call(size_t hits) {
  const auto is_of_calls = [](const Probe& probe) {
    return probe.plan.kind == ProbeKind::mpi_calls || probe.plan.kind == ProbeKind::io_calls;
  };
  for (; hits > 0; --hits) on_this_thread([&](ProbedThread& thread) { close_hit(thread, is_of_calls); });
}

// What librankscope.a calls. Programs keep their copy of it, so these names and their meaning are fixed.
RANKSCOPE_EXPORT void rankscope_record_probe(const char* name, int count, const rankscope_value* values) {
  for_macro(name, count, values, [](ProbedThread& thread, Probe& probe, Values given) {
    if (const uint64_t number = next_hit_number(thread, probe)) thread.meter.point(probe, number, given);
  });
}
RANKSCOPE_EXPORT void rankscope_record_probe_begin(const char* name, int count,
                                                   const rankscope_value* values) {
  for_macro(name, count, values, open_hit);
}
RANKSCOPE_EXPORT void rankscope_record_probe_end(const char* name, int count, const rankscope_value* values) {
  for_macro(name, count, values, close_hit_of);
}

}  // namespace rankscope::recorder::probes
