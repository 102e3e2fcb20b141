#include "recorder/sampling/faults.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "recorder/core/files.hpp"
#include "recorder/core/helpers.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/sampling/fault_stream.hpp"
#include "recorder/sampling/heap.hpp"
#include "recorder/sampling/static_variables.hpp"
#include "recorder/sampling/thread_finder.hpp"
#include "recorder/sampling/tick_ruler.hpp"
#include "recorder/sampling/timer_source.hpp"

namespace rankscope::recorder {
namespace {

using format::FaultRecord;

struct Faulting {
  int thread = 0;  ///< 0 for a free entry
  FaultSource source;
};
constexpr size_t most_faulting_threads = 256;

struct {
  Mutex mutex;
  bool is_started = false;
  Stream stream;
  TickRuler ruler;
  uint64_t last_ticks = 0;
  uint64_t last_address = 0;
  UnseenFaults unseen;
  ThreadFinder finder;
  bool has_new_thread = false;
  /// Wakes the drainer when the main thread starts another, whose first touches would be missed otherwise.
  OwnEvent births;
  PerfBuffer births_buffer;
  std::array<Faulting, most_faulting_threads> threads;
} watcher;

void write_variable_at(uintptr_t address) {
  const std::span<StaticVariable> variables = static_variables_around(address);
  const auto after = std::ranges::upper_bound(variables, address, {}, &StaticVariable::address);
  if (after == variables.begin()) return;
  StaticVariable& variable = after[-1];
  if (address - variable.address < variable.size && !std::exchange(variable.is_in_log, true))
    write_fault_record(watcher.stream, FaultRecord::variable,
                       {variable.address, variable.size, variable.name.size()}, variable.name);
}

void write_fault(int thread, const SampledFault& fault) {
  if (!fault.is_on_code) write_variable_at(fault.address);
  const uint64_t begin = watcher.ruler.ticks_at(fault.begin);
  write_fault_record(
      watcher.stream, FaultRecord::fault,
      {step_to(begin, watcher.last_ticks), watcher.ruler.ticks_at(fault.end) - begin,
       static_cast<uint64_t>(thread), step_to(fault.address, watcher.last_address), fault.frame,
       (fault.is_major ? format::major_fault : 0) | (fault.is_on_code ? format::fault_on_code : 0),
       find_in_modules(fault.address).module});
}

void write_mapping(const SampledMapping& mapping) {
  const uint64_t elapsed = step_to(watcher.ruler.ticks_at(mapping.monotonic), watcher.last_ticks);
  write_fault_record(watcher.stream, FaultRecord::mapping,
                     {elapsed, mapping.address, mapping.size, mapping.name.size()}, mapping.name);
}

constexpr FaultSource::Sinks fault_sinks{write_fault, write_mapping};

/// For what was mapped while nobody watched. A fault's own record tells if it lies in a module.
void write_present_mappings() {
  FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return;
  const uint64_t now = nanoseconds(CLOCK_MONOTONIC);
  for (Path line{}; std::fgets(line.data(), line.size(), maps) != nullptr;) {
    char* rest = nullptr;
    const uint64_t begin = std::strtoull(line.data(), &rest, 16);
    if (*rest != '-') continue;
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    rest += std::strcspn(rest, "/[\n");
    if (find_in_modules(begin).module == 0 || *rest != '/')
      write_mapping({now, begin, end - begin, {rest, std::strcspn(rest, "\n")}});
  }
  std::fclose(maps);
}

/// The main thread gets half of what may be locked, and each other a quarter of the rest.
size_t next_buffer_size(bool is_main) {
  constexpr size_t mebibyte = size_t{1024} * 1024;
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  // perf_event_mlock_kb allows each user half a mebibyte a core on top of the limit.
  size_t left = std::min<rlim_t>(limit.rlim_cur, 64 * mebibyte) + mebibyte;
  for (const Faulting& entry : watcher.threads) left -= std::min(left, entry.source.buffer_size());
  return std::bit_floor(is_main ? std::min(left / 2, 8 * mebibyte) : std::min(left / 4, 4 * mebibyte));
}

void watch_faults_of(int thread) {
  if (std::ranges::find(watcher.threads, thread, &Faulting::thread) != watcher.threads.end()) return;
  Faulting* entry = std::ranges::find(watcher.threads, 0, &Faulting::thread);
  if (entry == watcher.threads.end()) return;
  entry->thread = thread;
  if (entry->source.start(thread, next_buffer_size(entry == watcher.threads.begin())))
    watcher.has_new_thread = true;
  else if (errno != ESRCH)
    write_fault_record(watcher.stream, FaultRecord::refused, {static_cast<uint64_t>(errno)});
}

void find_faulting_threads() {
  watcher.births_buffer.drain({}, [](const PerfBuffer::Record&) { watcher.finder.forget(); });
  watcher.finder.look(watch_faults_of);
  scan_modules();
  watcher.ruler.update();
  if (std::exchange(watcher.has_new_thread, false)) write_present_mappings();
}

void retire(Faulting& entry) {
  entry.source.tally(fault_sinks, watcher.unseen);
  entry.source.stop();
  entry.thread = 0;
  watcher.finder.forget();
}

/// Fills `waiting` with what to wait for next, and gives their number.
size_t drain_faults(std::span<pollfd> waiting) {
  const Lock lock(watcher.mutex);
  find_faulting_threads();
  size_t count = 0;
  waiting[count++] = {watcher.births.descriptor(), POLLIN, 0};
  for (Faulting& entry : watcher.threads) {
    if (entry.thread == 0) continue;
    entry.source.drain(fault_sinks);
    if (nanoseconds(cpu_clock_of(entry.thread)) == 0)
      retire(entry);
    else
      waiting[count++] = {entry.source.descriptor(), POLLIN, 0};
  }
  return count;
}

void keep_draining_faults() {
  constexpr int longest_wait_ms = 50;
  std::array<pollfd, most_faulting_threads + 1> room{};
  while (stage == Stage::recording) {
    const std::span waiting(room.data(), drain_faults(room));
    poll(waiting.data(), waiting.size(), longest_wait_ms);
    // The event of a thread that is ending is always ready.
    if (std::ranges::any_of(waiting, [](const pollfd& event) { return (event.revents & POLLHUP) != 0; }))
      poll(nullptr, 0, 1);
  }
}

void watch_births() {
  perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY, 1);
  attr.task = attr.watermark = 1;
  attr.wakeup_watermark = 1;
  if (!watcher.births.open(attr, 0) || !watcher.births_buffer.map(watcher.births.descriptor(), getpagesize()))
    watcher.births.close();
}

}  // namespace

void start_recording_faults() {
  const Lock lock(watcher.mutex);
  if (!watcher.stream.open(process_id(), format::Content::faults)) return;
  watcher.ruler.start();
  if (settings.prefer_timers)
    write_fault_record(watcher.stream, FaultRecord::refused, {0});
  else
    watch_faults_of(gettid());
  watcher.is_started = watcher.has_new_thread;
  if (!watcher.is_started) return watcher.stream.drain();
  watch_births();
  find_faulting_threads();
  start_helper(keep_draining_faults);
}

UnseenFaults tally_faults(bool to_log) {
  update_heap(to_log);
  const Lock lock(watcher.mutex);
  if (!watcher.is_started) return {};
  scan_modules();
  watcher.ruler.update();
  for (Faulting& entry : watcher.threads) entry.source.tally(fault_sinks, watcher.unseen);
  if (to_log) watcher.stream.drain();
  return watcher.unseen;
}

}  // namespace rankscope::recorder
