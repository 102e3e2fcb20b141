// MPI_Init, MPI_Finalize and sessions.
#include "recorder/core/crash.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/joinings.hpp"
#include "recorder/mpi/own_cost.hpp"
#include "recorder/mpi/rebinding.hpp"
#include "recorder/sampling/sampler.hpp"

namespace rankscope::recorder {
namespace {

std::atomic<int> users;  // MPI_Init and each session

/// Called with `mpi.world_group` set.
void join_world(const Call& call) {
  int rank = 0;
  int size = 0;
  mpi.Group_rank(mpi.world_group, &rank);
  mpi.Group_size(mpi.world_group, &size);
  define_world(rank, size);
  world_rank = rank;
  world_size = size;
  ++users;
  mpi.usable = true;
  static std::atomic<bool> joined;
  if (!joined.exchange(true)) {
    const uint64_t cost = measure_own_cost(call);
    Define(format::Definition::world).number(rank).number(size).number(call.log().stream().id()).number(cost);
    define_library();
    watch_for_crashes();
    write_early_marks();
    start_sampling();
  }
}

}  // namespace

int init(Call& call) {
  call.enter();
  const uint64_t began = nanoseconds(CLOCK_REALTIME);
  const int code = call.arguments.forward();
  if (code == mpi_success) {
    const KeepErrno keep;
    int level = mpi.thread_multiple;
    mpi.Query_thread(&level);
    mpi.threaded = mpi.threaded || level == mpi.thread_multiple;
    mpi.Comm_group(mpi.world, &mpi.world_group);
    join_world(call);
    define_parent(began);
    flush();
  }
  call.log().leave(ticks());
  return code;
}

int session_init(Call& call) {
  call.enter();
  const int code = call.arguments.forward();
  if (code == mpi_success && mpi.Group_from_session_pset != nullptr) {
    const KeepErrno keep;
    const Handle session = handle_at(call.arguments.get<void*>(Role::session));
    mpi.threaded = true;
    if (mpi.usable)
      ++users;
    else if (mpi.Group_from_session_pset(session, "mpi://WORLD", &mpi.world_group) == mpi_success)
      join_world(call);
  }
  call.log().leave(ticks());
  return code;
}

int control(Call& call) {
  set_paused(call.arguments.integer(Role::count) == 0);
  return call.arguments.forward();
}

int abort_job(Call& call) {
  call.enter();
  note_abort(static_cast<int>(call.arguments.integer(Role::mode)));
  const int code = call.arguments.forward();
  call.log().leave(ticks());
  return code;
}

int finalize(Call& call) {
  call.enter();
  rebind_new_modules(nullptr);
  flush();
  // MPI stays usable meanwhile, for the callbacks that it runs first.
  const int code = call.arguments.forward();
  mpi.usable = --users > 0;
  call.log().leave(ticks());
  flush();
  return code;
}

}  // namespace rankscope::recorder
