// Sends, receives and probes.
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

int64_t message_bytes(const Call& call, const Side& side) {
  return call.bytes(side) *
         (call.arguments.has(Role::partitions) ? call.arguments.integer(Role::partitions) : 1);
}

Tuple outgoing(const Call& call, const Communicator& communicator, int64_t mode) {
  Tuple tuple = call.tuple(OpKind::send, communicator, mode);
  tuple.peer = neutral_rank(call.arguments.get<int>(Role::destination));
  tuple.tag = call.arguments.get<int>(Role::send_tag);
  tuple.bytes = message_bytes(call, sending);
  return tuple;
}

Tuple incoming(const Call& call, const Communicator& communicator, OpKind kind) {
  Tuple tuple = call.tuple(kind, communicator);
  tuple.peer = neutral_rank(call.arguments.get<int>(Role::source));
  tuple.tag = neutral_tag(call.arguments.get<int>(Role::receive_tag));
  tuple.bytes = message_bytes(call, receiving);
  return tuple;
}

int send_as(Call& call, int64_t mode) {
  return call.perform(outgoing(call, communicator_of(call.arguments), mode));
}

int probe_as(Call& call, OpKind kind) {
  Tuple tuple = incoming(call, communicator_of(call.arguments), kind);
  if ((call.arguments.function.traits & polls) == 0) return call.perform(tuple);
  MPI_Status spare;
  const MPI_Status* status = call.ensure_status(spare);
  const uint64_t entered = ticks();
  const int code = call.forward_poll();
  CallLog& log = call.log();
  if (call.found_nothing(code)) {
    log.fold_poll(call.site, entered, ticks());
    tuple.operation = static_cast<int64_t>(OpKind::probe);
    log.add_probed(tuple);
    log.stream().publish();
    return code;
  }
  log.enter(tuple, entered);
  if (code == MPI_SUCCESS)
    call.add_status(tuple, *status);
  else
    log.failed(code);
  log.leave(ticks());
  return code;
}

}  // namespace

int send(Call& call) { return send_as(call, 0); }
int synchronous_send(Call& call) { return send_as(call, format::synchronous); }
int buffered_send(Call& call) { return send_as(call, format::buffered); }

int receive(Call& call) {
  return call.perform(incoming(call, communicator_of(call.arguments), OpKind::receive));
}

int exchange(Call& call) {
  const Communicator communicator = communicator_of(call.arguments);
  return call.perform(
      std::array{outgoing(call, communicator, 0), incoming(call, communicator, OpKind::receive)});
}

int probe(Call& call) { return probe_as(call, OpKind::probe); }
int matched_probe(Call& call) { return probe_as(call, OpKind::receive); }

}  // namespace rankscope::recorder
