// The stream in which a thread says what it did in OpenMP and pthreads. docs/trace-format.md gives the
// fields.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rankscope {

/// What a function of a thread runtime does. Saved traces hold these numbers.
enum class Construct : uint8_t {
  none,
  share,  ///< a thread's part of a parallel region; this and `task` are the program's own work
  task,
  fork,  ///< starts a team
  barrier,
  lock,
  join,     ///< waits for what another thread does: its end, a signal, a task
  release,  ///< the moment at which a thread lets another go on
  idle,     ///< has no work, or does not exist
};

enum class ThreadFunction : uint8_t {
  parallel,
  task,
  fork,
  region_barrier,
  barrier,
  critical,
  end_critical,
  atomic,
  end_atomic,
  set_lock,
  unset_lock,
  ordered,
  end_ordered,
  taskwait,
  taskgroup,
  new_task,
  end_task,
  create,
  join,
  thread_barrier,
  mutex_lock,
  mutex_unlock,
  cond_wait,
  cond_signal,
  read_lock,
  write_lock,
  rwlock_unlock,
  spin_lock,
  spin_unlock,
  sem_wait,
  sem_post,
  futex_wait,
  futex_wake,
  yield,
  short_waits,
  idle,
  program_start,
  program_end,
};

struct ThreadFunctionRow {
  const char* name;
  Construct construct;
};

/// By `ThreadFunction`. Logs hold the names.
inline constexpr auto thread_functions = std::to_array<ThreadFunctionRow>({
    {"omp parallel", Construct::share},
    {"omp task", Construct::task},
    {"omp fork", Construct::fork},
    {"omp end parallel", Construct::barrier},
    {"omp barrier", Construct::barrier},
    {"omp critical", Construct::lock},
    {"omp end critical", Construct::release},
    {"omp atomic", Construct::lock},
    {"omp end atomic", Construct::release},
    {"omp_set_lock", Construct::lock},
    {"omp_unset_lock", Construct::release},
    {"omp ordered", Construct::join},
    {"omp end ordered", Construct::release},
    {"omp taskwait", Construct::join},
    {"omp end taskgroup", Construct::join},
    {"omp new task", Construct::release},
    {"omp end task", Construct::release},
    {"pthread_create", Construct::release},
    {"pthread_join", Construct::join},
    {"pthread_barrier_wait", Construct::barrier},
    {"pthread_mutex_lock", Construct::lock},
    {"pthread_mutex_unlock", Construct::release},
    {"pthread_cond_wait", Construct::join},
    {"pthread_cond_signal", Construct::release},
    {"pthread_rwlock_rdlock", Construct::lock},
    {"pthread_rwlock_wrlock", Construct::lock},
    {"pthread_rwlock_unlock", Construct::release},
    {"pthread_spin_lock", Construct::lock},
    {"pthread_spin_unlock", Construct::release},
    {"sem_wait", Construct::join},
    {"sem_post", Construct::release},
    {"futex wait", Construct::join},
    {"futex wake", Construct::release},
    {"sched_yield", Construct::idle},
    {"(short waits)", Construct::barrier},
    {"(idle)", Construct::idle},
    {"(program start)", Construct::release},
    {"(program end)", Construct::release},
});
static_assert(thread_functions.size() == static_cast<size_t>(ThreadFunction::program_end) + 1);

constexpr const char* name_of(ThreadFunction function) {
  return thread_functions[static_cast<size_t>(function)].name;
}

constexpr Construct construct_named(std::string_view name) {
  for (const ThreadFunctionRow& row : thread_functions)
    if (name == row.name) return row.construct;
  return Construct::none;
}

/// Is time in it lost to the program?
constexpr bool is_runtime(Construct construct) { return construct >= Construct::fork; }

namespace format {

/// Threads are named by the numbers of these streams, which are never 0.
enum class ThreadRecord : uint8_t {
  start = 1,
  end = 2,
  fork = 3,
  share = 4,
  join = 5,
  wait = 6,
  arrive = 7,  ///< a wait in the barrier that ends the share's region
  resume = 8,
  leave_for_task = 9,  ///< a `resume`, after which the same wait goes on
  task = 10,
  wait_run = 11,
  wait_total = 12,
  region_run = 13,
  region_total = 14,
  share_run = 15,
  share_total = 16,
  restart = 17,
};

// These are updated in place, and so have fixed fields. Lengths are in ticks.

/// The short waits at one site within a run.
struct WaitTotal {
  uint64_t count = 0, length = 0;
  uint32_t releaser = 0, release_site = 0;  ///< of the last
};

/// The short regions of one site within a run, on the thread that started them. The parts add up to the run.
struct RegionTotal {
  uint32_t count = 0, serial = 0, fork = 0, work = 0, inner_waits = 0, barrier = 0;
};

/// The same regions on another member of the team.
struct ShareTotal {
  uint32_t count = 0, since_fork = 0, work = 0, inner_waits = 0;
};
static_assert(sizeof(WaitTotal) == 24 && sizeof(RegionTotal) == 24 && sizeof(ShareTotal) == 16);

}  // namespace format
}  // namespace rankscope
