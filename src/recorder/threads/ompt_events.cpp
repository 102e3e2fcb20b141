#include "recorder/threads/ompt_events.hpp"

#include <sched.h>

#include "recorder/threads/handovers.hpp"
#include "recorder/threads/tasks.hpp"
#include "recorder/threads/without_mpi.hpp"

namespace rankscope::recorder::threads::ompt {
namespace {

constexpr int scope_begin = 1;
constexpr int initial_task = 0x1, explicit_task = 0x4;
constexpr int league = 0x40000000;
enum Sync : uint8_t {
  implicit_barrier = 2,
  taskwait = 5,
  taskgroup = 6,
  reduction = 7,
  region_barrier = 9,
  teams_barrier = 10
};
enum Mutex : uint8_t { critical = 5, atomic = 6, ordered = 7 };
enum TaskStatus : uint8_t {
  complete = 1,
  cancel = 3,
  detach = 4,
  early_fulfill = 5,
  late_fulfill = 6,
  taskwait_complete = 8
};

struct alignas(64) Level {
  Region region;
  void* address = nullptr;
  std::atomic<const Data*> team = nullptr;  ///< if the runtime is shared: how the members find this
};

struct Suspended {
  const Data* task;
  RunningTask successor;
  void* address;
};

/// A thread's. They are never freed, since other threads look at their levels.
struct State {
  std::array<Level, 8> levels;  ///< of the regions that it has started
  size_t depth = 0;
  size_t task_depth = 0;
  bool is_member = false;  ///< of a recorded team of another thread's
  std::array<Suspended, 128> tasks;
  std::atomic<bool> in_use = true;
  State* next = nullptr;
};

std::atomic<State*> states;
[[gnu::tls_model("initial-exec")]] thread_local State* this_state = nullptr;

[[gnu::noinline]] State* new_state() {
  static pthread_key_t at_exit;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_key_create(&at_exit, [](void* state) {
      this_state = nullptr;
      static_cast<State*>(state)->in_use = false;
    });
  });
  const KeepErrno keep;
  State* state = states;
  while (state != nullptr && state->in_use.exchange(true)) state = state->next;
  if (state == nullptr && (state = allocate<State>()) != nullptr) {
    state->next = states;
    while (!states.compare_exchange_weak(state->next, state)) {
    }
  }
  if (state == nullptr) return nullptr;
  state->depth = state->task_depth = 0;
  state->is_member = false;
  pthread_setspecific(at_exit, state);
  return this_state = state;
}

State* state() { return this_state != nullptr ? this_state : new_state(); }

Level* own_level() {
  State* own = this_state;
  return own != nullptr && own->depth - 1 < own->levels.size() ? &own->levels[own->depth - 1] : nullptr;
}

/// The log, if the innermost region that the thread is in is recorded.
ConstructLog* log_of_team() {
  if (this_state == nullptr || this_member == nullptr) return nullptr;
  const Level* level = own_level();
  const bool is_recorded =
      this_state->depth > 0 ? level != nullptr && level->region.master != 0 : this_state->is_member;
  return is_recorded ? &this_member->log : nullptr;
}

/// A member may start before its master has seen the team, but the master then waits for nobody.
Level* find_level(const Data* parallel) {
  if (!shares_runtime) return static_cast<Level*>(parallel->pointer);
  const uint64_t deadline = ticks() + ticks_in(50'000'000);
  for (; is_on && ticks() < deadline; sched_yield())
    for (State* other = states; other != nullptr; other = other->next)
      for (Level& level : other->levels)
        if (level.team == parallel) return &level;
  return nullptr;
}

void begin_share(Data* parallel, unsigned index) {
  Level* level = index == 0 ? own_level() : state() != nullptr ? find_level(parallel) : nullptr;
  if (index == 0 && level != nullptr && shares_runtime) level->team = parallel;
  const bool is_recorded = level != nullptr && level->region.master != 0 && member() != nullptr;
  if (index != 0 && this_state != nullptr) this_state->is_member = is_recorded;
  if (!is_recorded) return;
  const Writing writing;
  this_member->log.begin_share(level->region, ticks());
}

void arrive(ConstructLog& log) {
  if (log.has_arrived()) return;
  const Writing writing;
  log.arrive(ticks());
}

/// Before OpenMP 5.1 only its address tells the last barrier from that of a loop.
bool ends_region(int kind, const void* address) {
  const Level* level = own_level();
  return kind == region_barrier || (kind == implicit_barrier &&
                                    (address == nullptr || (level != nullptr && address == level->address)));
}

struct LockFunctions {
  ThreadFunction take, give;
};

LockFunctions functions_of(int kind) {
  using enum ThreadFunction;
  if (kind == Mutex::critical) return {critical, end_critical};
  if (kind == Mutex::atomic) return {atomic, end_atomic};
  return kind == Mutex::ordered ? LockFunctions{ordered, end_ordered} : LockFunctions{set_lock, unset_lock};
}

}  // namespace

void on_parallel_begin(Data* /*task*/, const void* /*frame*/, Data* parallel, unsigned /*threads*/, int flags,
                       void* address) {
  if (!is_on.load(std::memory_order_relaxed)) start_if_alone();
  if (state() == nullptr) return;
  ++this_state->depth;
  Level* level = own_level();
  if (!shares_runtime) parallel->pointer = level;
  if (level == nullptr) return;
  level->address = address;
  level->region.master = 0;
  if ((flags & league) != 0 || !is_watching() || member() == nullptr) return;
  const Writing writing;
  const uint32_t site = site_of(ThreadFunction::parallel, address);
  this_member->log.fork(level->region, site, ticks());
}

void on_parallel_end(Data* /*parallel*/, Data* /*task*/, int /*flags*/, void* /*address*/) {
  if (this_state == nullptr || this_state->depth == 0) return;
  if (ConstructLog* log = log_of_team()) {
    arrive(*log);
    const Writing writing;
    log->join(ticks());
  }
  if (Level* level = own_level(); level != nullptr && shares_runtime) level->team = nullptr;
  --this_state->depth;
}

void on_implicit_task(int endpoint, Data* parallel, Data* /*task*/, unsigned /*threads*/, unsigned index,
                      int flags) {
  if ((flags & initial_task) != 0) return;
  if (endpoint == scope_begin) return begin_share(parallel, index);
  // A team of one has no barrier. Members report their end only when they next get work.
  if (ConstructLog* log = this_state != nullptr && this_state->depth > 0 ? log_of_team() : nullptr)
    arrive(*log);
}

void on_sync_wait(int kind, int endpoint, Data* /*parallel*/, Data* /*task*/, void* address) {
  ConstructLog* log = log_of_team();
  if (log == nullptr || kind == reduction || kind == teams_barrier) return;
  const bool is_for_tasks = kind == taskwait || kind == taskgroup;
  if (endpoint != scope_begin) {
    if (log->wait() != nullptr && log->wait()->function != ThreadFunction::region_barrier)
      end_wait(is_for_tasks ? ended_tasks_of(log->region()) : nullptr);
  } else if (ends_region(kind, address)) {
    arrive(*log);
  } else {
    begin_wait(!is_for_tasks      ? ThreadFunction::barrier
               : kind == taskwait ? ThreadFunction::taskwait
                                  : ThreadFunction::taskgroup,
               address);
  }
}

void on_task_create(Data* /*parent*/, const void* /*frame*/, Data* task, int flags, int /*has_dependences*/,
                    void* address) {
  if ((flags & explicit_task) == 0 || log_of_team() == nullptr) return;
  if (!shares_runtime) task->pointer = address;
  note_new_task(address);
}

void on_task_schedule(Data* prior, int status, Data* next) {
  if (log_of_team() == nullptr || status == early_fulfill || status == late_fulfill ||
      status == taskwait_complete)
    return;
  State& own = *this_state;
  const Suspended* top = own.task_depth - 1 < own.tasks.size() ? &own.tasks[own.task_depth - 1] : nullptr;
  // An untied task goes back to the one before it without being complete.
  if (status == complete || status == cancel || status == detach || (top != nullptr && top->task == next)) {
    if (own.task_depth == 0 || (top != nullptr && next != nullptr && top->task != next)) return;
    --own.task_depth;
    if (top != nullptr) end_task(top->successor, top->address);
  } else if (own.task_depth++ < own.tasks.size()) {
    own.tasks[own.task_depth - 1] = {prior, begin_task(),
                                     shares_runtime || next == nullptr ? nullptr : next->pointer};
  }
}

// The runtime does not say whether a lock is free, so each is timed. Nor does it tell a test from a wait.
void on_mutex_acquire(int kind, unsigned /*hint*/, unsigned /*implementation*/, uint64_t id, void* address) {
  if (!is_watching() || member() == nullptr) return;
  const auto* lock = reinterpret_cast<const void*>(id);
  const bool is_lock = kind < Mutex::critical;
  if (is_lock && handover_of(lock).holder_of(lock) == this_member->log.id()) return;  // a nested lock
  const Writing writing;
  const ThreadFunction function = functions_of(kind).take;
  const uint32_t site = site_of(function, address);
  this_member->log.begin_wait({function, site}, ticks(), is_lock);
  this_member->wanted_lock.store(lock, std::memory_order_relaxed);
}

void on_mutex_acquired(int kind, uint64_t id, void* address) {
  if (!is_watching() || this_member == nullptr) return;
  const auto* lock = reinterpret_cast<const void*>(id);
  end_wait(lock);
  handover_of(lock).note(lock, functions_of(kind).give, address, Handover::held);
}

// This comes after the release, when the next holder may have taken over.
void on_mutex_released(int /*kind*/, uint64_t id, void* /*address*/) {
  const auto* lock = reinterpret_cast<const void*>(id);
  Handover& handover = handover_of(lock);
  if (this_member != nullptr && handover.holder_of(lock) == this_member->log.id())
    handover.time.store(ticks(), std::memory_order_relaxed);
}

}  // namespace rankscope::recorder::threads::ompt
