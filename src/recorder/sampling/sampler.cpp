#include "recorder/sampling/sampler.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "format/varint.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/sampling/perf_source.hpp"
#include "recorder/sampling/timer_source.hpp"
#include "recorder/sampling/unwinder.hpp"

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
std::array<Sampled, 512> threads;
size_t threads_used;
nlink_t known_links;
int schedule_file = -1;
ClockReading first_reading;
ClockReading last_reading;
uint64_t last_ticks;

void write(SampleRecord record, uint64_t ticks, uint64_t subject, uint64_t value) {
  uint8_t* out = format::put(stream.reserve(4 * format::max_varint_size), static_cast<uint64_t>(record));
  out = format::put(out, format::zigzag(static_cast<int64_t>(ticks - last_ticks)));
  stream.advance(format::put(format::put(out, subject), value));
  stream.settle();
  last_ticks = ticks;
}

uint64_t ticks_at(uint64_t monotonic) {
  const double rate =
      static_cast<double>(last_reading.ticks - first_reading.ticks) /
      static_cast<double>(std::max<uint64_t>(1, last_reading.monotonic - first_reading.monotonic));
  const auto ago = static_cast<double>(static_cast<int64_t>(last_reading.monotonic - monotonic));
  return last_reading.ticks - static_cast<int64_t>(ago * rate);
}

void write_sample(int thread, const Snapshot& snapshot) {
  if (is_paused()) return;
  std::array<uintptr_t, 128> room;
  const std::span stack = unwind_snapshot(snapshot, room);
  // Time within MPI is known exactly from the calls.
  if (std::ranges::any_of(
          stack, [](uintptr_t address) { return find_in_modules(address).origin == Origin::recorder; }))
    return;
  uint32_t frame = 0;
  for (size_t depth = stack.size(); depth-- > 0;) {
    const CodeAddress place = find_in_modules(stack[depth]);
    frame = native_frame(frame, place.module != 0 ? place : CodeAddress());
  }
  write(SampleRecord::sample, ticks_at(snapshot.monotonic), thread, frame);
}

/// Null if there are too many.
Sampled* entry_for(int thread) {
  Sampled* entry = std::ranges::find(threads, thread, &Sampled::thread);
  if (entry == threads.end()) entry = std::ranges::find(threads, 0, &Sampled::thread);
  if (entry == threads.end()) return nullptr;
  threads_used = std::max<size_t>(threads_used, entry - threads.begin() + 1);
  entry->thread = thread;
  return entry;
}

/// The way in which the thread is sampled; "" if there is none.
const char* watch(Sampled& entry) {
  entry.is_watched = true;
  if (!settings.prefer_timers && entry.perf.start(entry.thread, settings.sample_period_ns)) return "perf";
  return entry.timer.start(entry.thread, settings.sample_period_ns) ? "timer" : "";
}

/// The folder's link count follows the number of threads, so it is opened only when that has changed.
void find_new_threads() {
  struct stat about{};
  if (stat("/proc/self/task", &about) != 0 || std::exchange(known_links, about.st_nlink) == about.st_nlink)
    return;
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) return;
  const int helper = gettid();
  while (const dirent* entry = readdir(folder))
    if (const auto thread = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
        thread > 0 && thread != helper)
      entry_for(thread);
  closedir(folder);
}

void drain_samples() {
  scan_modules();
  for (Sampled& entry : std::span(threads).first(threads_used)) {
    if (entry.thread == 0) continue;
    const uint64_t cpu_time = nanoseconds(cpu_clock_of(entry.thread));  // 0 once the thread has ended
    if (!entry.is_watched && cpu_time > settings.sample_period_ns) watch(entry);
    const uint64_t lost =
        entry.perf.drain(entry.thread, write_sample) + entry.timer.drain(entry.thread, write_sample);
    if (lost > 0) write(SampleRecord::lost, last_reading.ticks, entry.thread, lost);
    if (cpu_time > 0) continue;
    entry.perf.stop();
    entry.timer.stop();
    entry = {};
    known_links = 0;
  }
}

/// The second number in schedstat is the time for which a thread could have run, but had no core.
void read_counters() {
  Line line{};
  if (pread(schedule_file, line.data(), line.size() - 1, 0) <= 0) return;
  char* rest = nullptr;
  if (std::strtoull(line.data(), &rest, 10) == 0) return;
  write(SampleRecord::reading, last_reading.ticks, static_cast<uint64_t>(format::Counter::descheduled_ns),
        std::strtoull(rest, nullptr, 10));
}

void on_beat(Beat beat) {
  const Lock lock(mutex);
  last_reading = read_clocks();
  if (settings.sample_period_ns > 0) {
    if (beat != Beat::flush) find_new_threads();
    drain_samples();
  }
  if (beat != Beat::flush) return;
  read_counters();
  stream.drain();
}

void define_binding() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  std::array<int, CPU_SETSIZE> cpus;
  size_t count = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed)) cpus[count++] = cpu;
  Define(format::Definition::binding).ranks(std::span(cpus).first(count));
}

}  // namespace

void start_sampling() {
  const KeepErrno keep;
  define_binding();
  const Lock lock(mutex);
  if (!stream.open(process_id(), format::Content::samples)) return;
  schedule_file = out_of_the_way(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
  first_reading = last_reading = read_clocks();
  read_counters();
  if (settings.sample_period_ns > 0) {
    open_unwinder();
    const char* method = watch(*entry_for(gettid()));
    Define(format::Definition::sampling).number(settings.sample_period_ns).text(method);
  }
  beat_listener = on_beat;
}

}  // namespace rankscope::recorder
