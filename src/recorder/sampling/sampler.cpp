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
#include "recorder/core/settings.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/sampling/faults.hpp"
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
};

Mutex mutex;
Stream stream;
std::array<Sampled, 512> sampled;
size_t threads_used;
ThreadFinder finder;
int schedule_file = -1;
UsageCounters usage_counters;
TickRuler ruler;
uint64_t last_ticks;

void write(SampleRecord record, uint64_t ticks, uint64_t subject, uint64_t value) {
  uint8_t* out = format::put(stream.reserve(4 * format::max_varint_size), static_cast<uint64_t>(record));
  out = format::put(out, format::zigzag(static_cast<int64_t>(ticks - last_ticks)));
  stream.advance(format::put(format::put(out, subject), value));
  stream.settle();
  last_ticks = ticks;
}

void write_reading(format::Counter counter, uint64_t ticks, uint64_t value) {
  write(SampleRecord::reading, ticks, static_cast<uint64_t>(counter), value);
}

void write_sample(int thread, const Snapshot& snapshot) {
  if (is_paused()) return;
  std::array<uintptr_t, 128> room;
  const std::span stack = threads::own_frames(unwind_snapshot(snapshot, room));
  if (stack.empty()) return;
  write(SampleRecord::sample, ruler.ticks_at(snapshot.monotonic), thread, frame_of_stack(stack));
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
  if (!settings.prefer_timers && entry.perf.start(entry.thread, settings.sample_period_ns)) return "perf";
  return entry.timer.start(entry.thread, settings.sample_period_ns) ? "timer" : "";
}

void drain_samples() {
  scan_modules();
  for (Sampled& entry : std::span(sampled).first(threads_used)) {
    if (entry.thread == 0) continue;
    const uint64_t cpu_time = nanoseconds(cpu_clock_of(entry.thread));  // 0 once the thread has ended
    if (!entry.is_watched && cpu_time > settings.sample_period_ns) watch(entry);
    const uint64_t lost =
        entry.perf.drain(entry.thread, write_sample) + entry.timer.drain(entry.thread, write_sample);
    if (lost > 0) write(SampleRecord::lost, ruler.now(), entry.thread, lost);
    if (cpu_time > 0) continue;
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
  if (settings.sample_period_ns > 0) {
    if (beat != Beat::flush) finder.look([](int thread) { entry_for(thread); });
    drain_samples();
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
  schedule_file = out_of_the_way(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
  ruler.start();
  read_counters();
  if (settings.sample_period_ns > 0 || settings.faults) open_unwinder();
  usage_counters.open();
  usage_counters.read(ticks(), {}, write_reading);
  // Faults have the first claim on locked memory, since samples can do with timers.
  if (settings.faults) start_recording_faults();
  if (settings.sample_period_ns > 0) {
    const char* method = watch(*entry_for(gettid()));
    Define(format::Definition::sampling).number(settings.sample_period_ns).text(method);
  }
  beat_listener = on_beat;
}

}  // namespace rankscope::recorder
