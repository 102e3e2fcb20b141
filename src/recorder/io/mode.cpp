#include "recorder/io/mode.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/io/callers.hpp"
#include "recorder/io/early_calls.hpp"
#include "recorder/io/file_names.hpp"
#include "recorder/io/thread_log.hpp"

namespace rankscope::recorder::io {
namespace {

pid_t watched_pid;

bool is_io_wanted() { return settings.io && (settings.chosen_classes & bit_of(FunctionClass::io)) != 0; }

void follow_fork() {
  watched_pid = getpid();
  if (mode == Mode::early)
    early::forget_calls();
  else
    mode = Mode::off;
}

/// Does now what a signal handler could not do later.
void prepare_watching() {
  if (std::exchange(watched_pid, getpid()) != 0) return;
  pthread_atfork(nullptr, nullptr, follow_fork);
  prepare_thread_logs();
  prepare_callers();
  prepare_file_names();
  std::array<void*, 1> frames{};
  unwind(frames);
}

/// Launchers, shells and other tools stop here, and their calls cost one test each.
[[gnu::constructor]] void watch_if_likely_a_rank() {
  if (*format::first_variable({format::trace_variable}) == '\0' || is_recording()) return;
  const KeepErrno keep;
  const bool likely = system_dlsym(RTLD_NEXT, "PMPI_Init") != nullptr ||
                      (format::launcher_rank() >= 0 && python_address() != nullptr);
  dlerror();
  if (!likely) return;
  read_settings();
  if (!is_io_wanted() || settings.start_paused) return;
  choose_clock();
  prepare_watching();
  mode = Mode::early;
}

}  // namespace

bool is_vfork_child() { return getpid() != watched_pid; }

void begin_logging() {
  if (!is_io_wanted()) return;
  const Busy busy;
  prepare_watching();
  reserve_definitions();
  early::move_to_log();
}

}  // namespace rankscope::recorder::io
