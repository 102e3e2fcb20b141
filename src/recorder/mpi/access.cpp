// One-sided communication and MPI-IO. `bytes` is what the caller puts or writes, `received` what it gets
// or reads.
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

int access_as(Call& call, OpKind kind) {
  const Invocation& arguments = call.arguments;
  Tuple tuple = call.tuple(kind, communicator_of(arguments));
  if (arguments.has(Role::destination)) tuple.peer = neutral_rank(arguments.get<int>(Role::destination));
  const bool only_reads =
      arguments.has(Role::reduction) && handle_of(arguments, Role::reduction) == mpi.no_op;
  if (tuple.peer != format::null_process) {
    tuple.bytes = only_reads ? 0 : call.bytes(sending);
    tuple.received = call.bytes(receiving);
  }
  return call.perform(tuple);
}

}  // namespace

int remote_access(Call& call) { return access_as(call, OpKind::remote_access); }
int file_access(Call& call) { return access_as(call, OpKind::file_access); }
int collective_file_access(Call& call) { return access_as(call, OpKind::other_collective); }

}  // namespace rankscope::recorder
