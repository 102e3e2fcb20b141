#include "recorder/sampling/sampler.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "format/varint.hpp"
#include "recorder/core/binding.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/sampling/children.hpp"
#include "recorder/sampling/event_counters.hpp"
#include "recorder/sampling/faults.hpp"
#include "recorder/sampling/glimpses.hpp"
#include "recorder/sampling/perf_source.hpp"
#include "recorder/sampling/thread_finder.hpp"
#include "recorder/sampling/tick_ruler.hpp"
#include "recorder/sampling/timer_source.hpp"
#include "recorder/sampling/unwinder.hpp"
#include "recorder/sampling/usage.hpp"
#include "recorder/threads/own_frames.hpp"

namespace rankscope::recorder {
namespace {

using format::SampleRecord;

struct Sampled {
  int thread = 0;           ///< 0 for a free entry
  bool is_watched = false;  ///< threads that only sleep, as MPI's own do, get no buffer
  PerfSource perf;
  TimerSource timer;
  ThreadEvents events;
};

Mutex mutex;
Stream stream;
std::array<Sampled, 512> sampled;
size_t threads_used;
ThreadFinder finder;
int schedule_file = -1;
UsageCounters usage_counters;
Glimpses glimpses;
TickRuler ruler;
uint64_t last_ticks;

void write(SampleRecord record, uint64_t ticks, uint64_t subject, uint64_t value) {
  if (stream.is_restart_due() && stream.restart()) write(SampleRecord::restart, last_ticks, last_ticks, 0);
  uint8_t* out = format::put(stream.reserve(4 * format::max_varint_size), static_cast<uint64_t>(record));
  out = format::put(out, format::zigzag(static_cast<int64_t>(ticks - last_ticks)));
  stream.advance(format::put(format::put(out, subject), value));
  stream.settle();
  last_ticks = ticks;
}

void write_reading(format::Counter counter, uint64_t ticks, uint64_t value) {
  write(SampleRecord::reading, ticks, static_cast<uint64_t>(counter), value);
}

/// The compiled code that Python has called.
std::span<uintptr_t> below_interpreter(std::span<uintptr_t> stack) {
  const uint32_t interpreter = find_in_modules(python_interpreter()).module;
  return {stack.begin(), std::ranges::find(stack, interpreter, [](uintptr_t address) {
            return find_in_modules(address).module;
          })};
}

void write_sample(int thread, const Snapshot& snapshot) {
  if (is_paused()) return;
  std::array<uintptr_t, 128> room;
  const std::span stack = threads::own_frames(unwind_snapshot(snapshot, room), /*with_runtime=*/true);
  if (stack.empty()) return;
  const uint32_t script = snapshot.python != nullptr ? frame_of_python_stack(*snapshot.python) : 0;
  write(SampleRecord::sample, ruler.ticks_at(snapshot.monotonic), thread,
        frame_of_stack(script != 0 ? below_interpreter(stack) : stack, script));
}

void write_event_step(int thread, size_t counter, uint64_t step, const Snapshot& snapshot) {
  std::array<uintptr_t, 6> room;
  const bool has_place = snapshot.instruction != 0 && !is_paused();
  const uint32_t frame = has_place ? frame_of_stack(threads::own_frames(unwind_snapshot(snapshot, room))) : 0;
  const uint64_t at = ruler.ticks_at(snapshot.monotonic);
  write(SampleRecord::event_step, at, counter, step);
  write(SampleRecord::event_place, at, thread, frame);
}

template <SampleRecord record>
void write_glimpse(int thread, const Snapshot& snapshot) {
  std::array<uintptr_t, 16> room;
  if (const std::span stack = threads::own_frames(unwind_snapshot(snapshot, room));
      !stack.empty() && !is_paused())
    write(record, ruler.ticks_at(snapshot.monotonic), thread, frame_of_stack(stack));
}

/// Null if there are too many.
Sampled* entry_for(int thread) {
  Sampled* entry = std::ranges::find(sampled, thread, &Sampled::thread);
  if (entry == sampled.end()) entry = std::ranges::find(sampled, 0, &Sampled::thread);
  if (entry == sampled.end()) return nullptr;
  threads_used = std::max<size_t>(threads_used, entry - sampled.begin() + 1);
  entry->thread = thread;
  return entry;
}

/// The way in which the thread is sampled; "" if there is none.
const char* watch(Sampled& entry) {
  entry.is_watched = true;
  const auto by_timer = [&] { return entry.timer.start(entry.thread, settings.sample_period_ns); };
  const bool wants_python = !settings.prefer_perf && runs_python() && reads_python_stacks();
  const char* method = wants_python && by_timer() ? "timer"
                       : !settings.prefer_timers && entry.perf.start(entry.thread, settings.sample_period_ns)
                           ? "perf"
                       : by_timer() ? "timer"
                                    : "";
  entry.events.start(entry.thread, write_event_step);
  return method;
}

void note_if_python_is_unread(std::string_view method) {
  if (!runs_python() || (method == "timer" && reads_python_stacks())) return;
  Define(format::Definition::python_unread)
      .text(!reads_python_stacks() ? "only those of CPython 3.9 to 3.14, with its global lock, can be read"
            : settings.prefer_perf ? "they need --sampler timer"
                                   : "they need the timer sampler, which could not start");
}

void drain_samples() {
  for (Sampled& entry : std::span(sampled).first(threads_used)) {
    if (entry.thread == 0) continue;
    const uint64_t cpu_time = nanoseconds(cpu_clock_of(entry.thread));  // 0 once the thread has ended
    if (!entry.is_watched && cpu_time > settings.sample_period_ns) watch(entry);
    const uint64_t lost =
        entry.perf.drain(entry.thread, write_sample) + entry.timer.drain(entry.thread, write_sample);
    if (lost > 0) write(SampleRecord::lost, ruler.now(), entry.thread, lost);
    entry.events.drain(entry.thread, write_event_step);
    if (cpu_time > 0) continue;
    entry.events.stop();
    entry.perf.stop();
    entry.timer.stop();
    entry = {};
    finder.forget();
  }
}

/// The second number in schedstat is the time for which a thread could have run, but had no core.
void read_counters() {
  Line line{};
  if (pread(schedule_file, line.data(), line.size() - 1, 0) <= 0) return;
  char* rest = nullptr;
  if (std::strtoull(line.data(), &rest, 10) == 0) return;
  write_reading(format::Counter::descheduled_ns, ruler.now(), std::strtoull(rest, nullptr, 10));
}

void on_beat(Beat beat) {
  const Lock lock(mutex);
  ruler.update();
  scan_modules();
  watch_children();
  if (settings.sample_period_ns > 0) {
    if (beat != Beat::flush) finder.look([](int thread) { entry_for(thread); });
    drain_samples();
    glimpses.look(write_glimpse<SampleRecord::asleep>, write_glimpse<SampleRecord::faulting>);
  }
  // The counters are read last, so that they include every fault that has a record.
  const UnseenFaults unseen = tally_faults(beat == Beat::flush);
  usage_counters.read(ticks(), unseen, write_reading);
  if (beat != Beat::flush) return;
  read_counters();
  stream.drain();
}

}  // namespace

void start_sampling() {
  static std::atomic<bool> has_started;
  if (has_started.exchange(true)) return;
  const KeepErrno keep;
  define_binding();
  const Lock lock(mutex);
  if (!stream.open(process_id(), format::Content::samples)) return;
  stream.allow_restarts();
  schedule_file = out_of_the_way(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
  ruler.start();
  read_counters();
  if (settings.sample_period_ns > 0 || settings.faults) open_unwinder();
  begin_watching_children();
  usage_counters.open();
  usage_counters.read(ticks(), {}, write_reading);
  // Faults have the first claim on locked memory, since samples can do with timers.
  if (settings.faults) start_recording_faults();
  if (settings.sample_period_ns > 0) {
    choose_event_counters();
    const char* method = watch(*entry_for(gettid()));
    note_if_python_is_unread(method);
    Define(format::Definition::sampling).number(settings.sample_period_ns).text(method);
    glimpses.start();
  }
  beat_listener = on_beat;
}

}  // namespace rankscope::recorder
