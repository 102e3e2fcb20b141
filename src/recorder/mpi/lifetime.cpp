// MPI_Init, MPI_Finalize and sessions.
#include "recorder/core/crash.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/own_cost.hpp"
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
    watch_for_crashes();
    write_early_marks();
    start_sampling();
  }
}

}  // namespace

int init(Call& call) {
  call.enter();
  const int code = call.arguments.forward();
  if (code == MPI_SUCCESS) {
    const KeepErrno keep;
    int level = MPI_THREAD_MULTIPLE;
    mpi.Query_thread(&level);
    mpi.threaded = mpi.threaded || level == MPI_THREAD_MULTIPLE;
    mpi.Comm_group(mpi.world, &mpi.world_group);
    join_world(call);
    flush();
  }
  call.log().leave(ticks());
  return code;
}

int session_init(Call& call) {
  call.enter();
  const int code = call.arguments.forward();
#if MPI_VERSION >= 4
  const auto group_of = reinterpret_cast<decltype(&PMPI_Group_from_session_pset)>(
      find_hidden_symbol("PMPI_Group_from_session_pset"));
  if (code == MPI_SUCCESS && group_of != nullptr) {
    mpi.threaded = true;
    if (mpi.usable)
      ++users;
    else if (group_of(*call.arguments.get<MPI_Session*>(Role::session), "mpi://WORLD", &mpi.world_group) == 0)
      join_world(call);
  }
#endif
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
  flush();
  // MPI stays usable meanwhile, for the callbacks that it runs first.
  const int code = call.arguments.forward();
  mpi.usable = --users > 0;
  call.log().leave(ticks());
  flush();
  return code;
}

}  // namespace rankscope::recorder
