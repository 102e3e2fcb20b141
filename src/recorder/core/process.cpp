#include "recorder/core/process.hpp"

#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/helpers.hpp"
#include "recorder/core/keeper.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/ring.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/size_limit.hpp"
#include "recorder/core/states.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/thread_log.hpp"
#include "recorder/mesh/output.hpp"
#include "recorder/probes/probes.hpp"
#include "recorder/sampling/children.hpp"
#include "recorder/threads/members.hpp"
#include "recorder/threads/other_threads.hpp"

namespace rankscope::recorder {
namespace {

constexpr long beat_ns = 50'000'000;
constexpr int beats_per_flush = 10;

pid_t recorded_pid;
uint64_t process;
Bell wake_helper, has_flushed;
std::atomic<uint32_t> rings_answered;

void tell_listener(Beat beat) {
  if (const auto listener = beat_listener.load()) listener(beat);
}

void define_clock() {
  const ClockReading now = read_clocks();
  Define(format::Definition::clock).number(now.ticks).number(now.monotonic).number(now.realtime);
}

void define_process(const char* host) {
  // Processes with the same clock name read the same clock, so their ticks compare exactly.
  const Line boot = read_line("/proc/sys/kernel/random/boot_id");
  std::array<char, 512> clock{};
  std::snprintf(clock.data(), clock.size(), "%s %s %.100s", host, boot.data(),
                ticks_are_cycles ? "tsc" : read_link("/proc/self/ns/time").data());
  std::array<char, 512> pid_space{};
  std::snprintf(pid_space.data(), pid_space.size(), "%s %.100s", boot.data(),
                read_link("/proc/self/ns/pid").data());
  Define(format::Definition::process)
      .number(getpid())
      .text(pid_space.data())
      .text(host)
      .text(clock.data())
      .text(read_link("/proc/self/exe").data())
      .text(format::launcher_job().data())
      .signed_number(format::launcher_rank())
      .signed_number(format::launcher_size())
      .text(ring::path())
      .signed_number(format::first_number({format::deadline_variable, "SLURM_JOB_END_TIME"}));
}

void keep_log_fresh() {
  for (int beat = 1;; beat = beat % beats_per_flush + 1) {
    wake_helper.wait(rings_answered, beat_ns);
    if (stage != Stage::recording) return;
    note_alive(ticks());
    if (const uint32_t rings = wake_helper.rings(); rings != rings_answered) {
      flush();
      rings_answered = rings;
      has_flushed.ring();
    }
    tell_listener(Beat::ordinary);
    probes::keep_watch();
    threads::watch_members();
    threads::watch_other_threads(beat == beats_per_flush);
    if (beat < beats_per_flush) continue;
    flush();
    log_file::sync_soon();
  }
}

[[gnu::destructor]] void finish_recording() {
  if (!is_recorded_process()) return;
  const KeepErrno keep;
  stage = Stage::exiting;
  // A signal handler that calls exit() may have interrupted the recorder while it holds a lock.
  // The ring then stays, as after a kill.
  if (Lock::held_by_this_thread()) return;
  wake_helper.ring();
  log_file::sync_soon();
  join_helpers();
  if (this_thread != nullptr && this_thread->depth == 0) this_thread->log.stream().settle();
  flush();
  Define(format::Definition::exit).number(ticks());
  drain_definitions();
  log_file::note_exit();
  ring::remove();
}

void begin_recording() {
  const char* folder = format::first_variable({format::trace_variable});
  if (*folder == '\0') return;
  const KeepErrno keep;
  read_settings();
  choose_clock();
  recorded_pid = getpid();

  if (getrandom(&process, sizeof process, GRND_NONBLOCK) != sizeof process)
    process = nanoseconds(CLOCK_REALTIME) * recorded_pid;
  utsname system{};
  uname(&system);
  Line name{};
  std::snprintf(name.data(), name.size(), "%s-%d-%06" PRIx64, system.nodename, recorded_pid,
                process & 0xffffff);
  std::ranges::replace(name, '/', '_');

  size_limit::begin(folder, name.data());
  if (!log_file::create(folder, system.nodename, name.data(), process)) {
    warn_once("cannot write a log in %s on %s: %s; this process runs unrecorded", folder, system.nodename,
              std::strerror(errno));
    return;
  }
  ring::create(folder, name.data());
  if (ring::lock_and_label(log_file::path())) start_keeper(ring::path());
  if (!open_definitions(process)) {
    warn_once("out of memory; this process runs unrecorded");
    return;
  }
  define_process(system.nodename);
  define_clock();
  if (settings.chosen_classes != all_classes || !settings.io)
    Define(format::Definition::groups)
        .text(format::first_variable({format::groups_variable}))
        .number(settings.io ? 0 : 1);
  look_for_python();
  prepare_return_slots();
  note_children_before_mpi();
  begin_threads();
  keep_scans_out_of_forks();
  pthread_atfork(nullptr, nullptr, [] { stage = Stage::off; });
  io::begin_logging();
  threads::begin_members();
  flush();
  stage = Stage::recording;
  start_helper(keep_log_fresh);
  if (on_network_file_system(folder)) log_file::keep_synced();
}

}  // namespace

void start_recording() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, begin_recording);
}

bool flush_from_handler() {
  if (stage != Stage::recording || Lock::held_by_this_thread()) return false;
  wake_helper.ring();
  const uint32_t asked = wake_helper.rings();
  // The helper may need a lock of the allocator or the loader that the interrupted thread holds.
  const uint64_t end = nanoseconds(CLOCK_MONOTONIC) + 1'000'000'000;
  for (uint32_t heard = has_flushed.rings(); rings_answered < asked; heard = has_flushed.rings()) {
    if (nanoseconds(CLOCK_MONOTONIC) > end) return false;
    has_flushed.wait(heard, beat_ns);
  }
  return true;
}

bool is_recorded_process() { return is_recording() && getpid() == recorded_pid; }

uint64_t process_id() { return process; }

void flush() {
  const KeepErrno keep;
  tell_listener(Beat::flush);
  const uint64_t calls = drain_threads();
  const uint64_t events = threads::drain_members();
  const uint64_t progress = world_rank >= 0 ? calls : calls + events;
  note_progress(progress);
  drain_states();
  io::drain_thread_logs();
  probes::drain();
  mesh::drain_steps();
  if (size_limit::start_is_over)
    size_limit::append_clock(progress);
  else
    define_clock();
  drain_definitions();
  size_limit::append_totals();
}

}  // namespace rankscope::recorder
