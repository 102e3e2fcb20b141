// The wrappers of libgomp that run the program's code: parallel regions and tasks.
#include <utility>

#include "recorder/threads/gomp_runtime.hpp"
#include "recorder/threads/handovers.hpp"
#include "recorder/threads/own_frames.hpp"
#include "recorder/threads/tasks.hpp"
#include "recorder/threads/without_mpi.hpp"

namespace rankscope::recorder::threads {
namespace {

using Body = void (*)(void*);

void* site_address(Body body) { return reinterpret_cast<char*>(body) + 1; }

/// All that a member usually reads is in one cache line.
struct alignas(64) Team {
  void* reductions;  ///< libgomp looks for these in the first word of a region's data
  Body body;
  void* data;
  const GompRuntime* runtime;
  Region region;
};
static_assert(offsetof(Team, region.arrivals) == 64);

void run_share(void* given) {
  Team& team = *static_cast<Team*>(given);
  const GompRuntime* outer = std::exchange(current_runtime, team.runtime);
  const bool is_recorded = team.region.master != 0 && member() != nullptr;
  if (is_recorded) {
    const Writing writing;
    this_member->log.begin_share(team.region, ticks());
  }
  call_body(team.body, team.data);
  if (is_recorded && this_member != nullptr) {
    const Writing writing;
    this_member->log.arrive(ticks());
  }
  // A worker keeps it for the tasks that it may still run.
  if (outer != nullptr) current_runtime = outer;
}

template <class Start>
[[gnu::noinline]] unsigned run_region(const GompRuntime& runtime, Body body, void* data, void* reductions,
                                      const Start& start) {
  if (!is_on.load(std::memory_order_relaxed)) start_if_alone();
  const bool is_recorded = is_watching() && member() != nullptr;
  if (!is_recorded && linked_runtime.load(std::memory_order_relaxed) != nullptr) return start(body, data);
  Team team{reductions, body, data, &runtime, {}};
  if (is_recorded) {
    const Writing writing;
    const uint32_t site = site_of(ThreadFunction::parallel, site_address(body));
    this_member->log.fork(team.region, site, ticks());
  }
  const GompRuntime* outer = current_runtime;
  const unsigned result = start(run_share, &team);
  current_runtime = outer;
  if (team.region.master != 0 && this_member != nullptr) {
    const Writing writing;
    this_member->log.join(ticks());
  }
  return result;
}

/// A program that has found the wrapper by name, and has no runtime, gets a team of one.
template <class... Rest>
[[gnu::always_inline]] inline void parallel(Gomp which, Body body, void* data, Rest... rest) {
  const GompRuntime& runtime = runtime_for(reinterpret_cast<void*>(body));
  const auto real = runtime.entry<void(Body, void*, Rest...)>(which);
  if (real == nullptr) return body(data);
  if (!runtime.is_libgomp) return real(body, data, rest...);
  run_region(runtime, body, data, nullptr,
             [=](Body run, void* given) { return real(run, given, rest...), 0U; });
}

// libgomp copies a task's data and writes into it, so the body cannot travel there. Each gets a function of
// its own.
constexpr int task_bits = 9;
std::array<std::atomic<Body>, size_t{1} << task_bits> task_bodies;

[[gnu::noinline]] void run_task(void* data, size_t index) {
  const Body body = task_bodies[index].load(std::memory_order_relaxed);
  const RunningTask task = begin_task();
  call_body(body, data);
  end_task(task, site_address(body));
}

constexpr auto task_runners = []<size_t... index>(std::index_sequence<index...>) {
  return std::array<Body, sizeof...(index)>{[](void* data) { run_task(data, index); }...};
}(std::make_index_sequence<task_bodies.size()>());

/// The body itself if there are too many.
Body runner_for(Body body) {
  const size_t first = spread(reinterpret_cast<uintptr_t>(body), task_bits);
  for (size_t step = 0; step < task_bodies.size(); ++step) {
    const size_t index = (first + step) % task_bodies.size();
    Body found = task_bodies[index].load(std::memory_order_relaxed);
    if (found == nullptr && task_bodies[index].compare_exchange_strong(found, body)) found = body;
    if (found == body) return task_runners[index];
  }
  return body;
}

[[gnu::noinline]] Body prepare_task(Body body) {
  if (this_member == nullptr || this_member->log.region() == nullptr) return body;
  note_new_task(site_address(body));
  return runner_for(body);
}

/// A task loop ends with a wait for its tasks.
template <class... Rest>
[[gnu::always_inline]] inline void task_loop(Gomp which, Body body, Rest... rest) {
  const GompRuntime& runtime = runtime_for(reinterpret_cast<void*>(body));
  const auto real = runtime.entry<void(Body, Rest...)>(which);
  Region* region = runtime.is_libgomp ? current_region() : nullptr;
  if (region == nullptr) return real(body, rest...);
  const Body runner = prepare_task(body);
  begin_wait(ThreadFunction::taskgroup, site_address(body));
  real(runner, rest...);
  end_wait(ended_tasks_of(region));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
RANKSCOPE_EXPORT void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
  parallel(Gomp::GOMP_parallel, body, data, threads, flags);
}

RANKSCOPE_EXPORT void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count,
                                             unsigned flags) {
  parallel(Gomp::GOMP_parallel_sections, body, data, threads, count, flags);
}

RANKSCOPE_EXPORT unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads, unsigned flags) {
  const GompRuntime& runtime = runtime_for(reinterpret_cast<void*>(body));
  const auto real = runtime.entry<unsigned(Body, void*, unsigned, unsigned)>(Gomp::GOMP_parallel_reductions);
  if (!runtime.is_libgomp) return real(body, data, threads, flags);
  return run_region(runtime, body, data, *static_cast<void**>(data),
                    [=](Body run, void* given) { return real(run, given, threads, flags); });
}

#define RANKSCOPE_CHUNKED_LOOP(name)                                                                   \
  RANKSCOPE_EXPORT void name(Body body, void* data, unsigned threads, long first, long end, long step, \
                             long chunk, unsigned flags) {                                             \
    parallel(Gomp::name, body, data, threads, first, end, step, chunk, flags);                         \
  }
RANKSCOPE_CHUNKED_LOOP(GOMP_parallel_loop_static)
RANKSCOPE_CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
RANKSCOPE_CHUNKED_LOOP(GOMP_parallel_loop_guided)
RANKSCOPE_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
RANKSCOPE_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)

#define RANKSCOPE_RUNTIME_LOOP(name)                                                                   \
  RANKSCOPE_EXPORT void name(Body body, void* data, unsigned threads, long first, long end, long step, \
                             unsigned flags) {                                                         \
    parallel(Gomp::name, body, data, threads, first, end, step, flags);                                \
  }
RANKSCOPE_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
RANKSCOPE_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
RANKSCOPE_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

// Older compilers pass fewer arguments, and `flags` tells the runtime which are there.
RANKSCOPE_EXPORT void GOMP_task(Body body, void* data, void* copy, long size, long alignment,
                                bool is_deferred, unsigned flags, void** depend, int priority, void* detach) {
  const GompRuntime& runtime = runtime_for(reinterpret_cast<void*>(body));
  runtime.entry<decltype(GOMP_task)>(Gomp::GOMP_task)(runtime.is_libgomp ? prepare_task(body) : body, data,
                                                      copy, size, alignment, is_deferred, flags, depend,
                                                      priority, detach);
}

#define RANKSCOPE_TASK_LOOP(name)                                                                          \
  RANKSCOPE_EXPORT void name(Body body, void* data, void* copy, long size, long alignment, unsigned flags, \
                             unsigned long tasks, int priority, long first, long end, long step) {         \
    task_loop(Gomp::name, body, data, copy, size, alignment, flags, tasks, priority, first, end, step);    \
  }
RANKSCOPE_TASK_LOOP(GOMP_taskloop)
RANKSCOPE_TASK_LOOP(GOMP_taskloop_ull)
// NOLINTEND(readability-identifier-naming)

}  // namespace rankscope::recorder::threads
