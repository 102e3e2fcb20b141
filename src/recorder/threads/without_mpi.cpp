#include "recorder/threads/without_mpi.hpp"

#include <dlfcn.h>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/io/callers.hpp"
#include "recorder/sampling/sampler.hpp"
#include "recorder/threads/imports.hpp"
#include "recorder/threads/members.hpp"

namespace rankscope::recorder::threads {
namespace {

std::atomic<bool> has_decided;

bool is_asked_for() { return *format::first_variable({format::without_mpi_variable}) != '\0'; }

bool belongs_to_launcher() {
  const auto path = read_link("/proc/self/exe");
  std::string_view name = path.data();
  name.remove_prefix(name.rfind('/') + 1);
  const auto begins = [&](const char* prefix) { return name.starts_with(prefix); };
  constexpr std::array daemons = {"orted", "prte", "hydra_", "slurm", "ssh", "flux", "rankscope"};
  return std::ranges::any_of(format::launcher_names, begins) || std::ranges::any_of(daemons, begins);
}

void start() {
  const KeepErrno keep;
  if (is_recording() || belongs_to_launcher() || find_hidden_symbol("PMPI_Init") != nullptr) return;
  read_settings();
  if (!settings.threads) return;
  const io::NoCancel no_cancel;
  if (!start_for_marks()) return;
  Define(format::Definition::without_mpi).number(ticks());
  member();
  start_sampling();
}

bool creates_threads() {
  bool found = false;
  for_each_import(nullptr, [&](std::string_view name, const void* /*bound*/) {
    found = found || name == "pthread_create" || name.starts_with("_ZNSt6thread15_M_start_thread");
  });
  return found;
}

[[gnu::constructor]] void start_if_threaded() {
  if (!is_asked_for()) return;
  const KeepErrno keep;
  // An interpreter may load MPI later.
  const bool has_openmp = system_dlsym(RTLD_NEXT, "omp_get_num_threads") != nullptr;
  const bool is_threaded =
      (has_openmp || (format::launcher_rank() < 0 && creates_threads())) && io::python_address() == nullptr;
  dlerror();
  if (is_threaded && !has_decided.exchange(true)) start();
}

}  // namespace

void start_if_alone() {
  if (has_decided.load(std::memory_order_relaxed) || is_recording() || Lock::held_by_this_thread()) return;
  if (!is_asked_for() || format::launcher_rank() >= 0) {
    has_decided = !is_asked_for();
    return;
  }
  if (!has_decided.exchange(true)) start();
}

}  // namespace rankscope::recorder::threads
