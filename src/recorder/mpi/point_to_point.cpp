// Sends, receives and probes.
#include <optional>

#include "recorder/core/word_map.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/partitions.hpp"
#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {
namespace {

void set_size(Tuple& tuple, const Call& call, const Side& side) {
  tuple.bytes = call.bytes(side);
  if (!call.arguments.has(Role::partitions)) [[likely]]
    return;
  tuple.bytes *= call.arguments.integer(Role::partitions);
  tuple.operation |= next_partitioned(tuple);
}

Tuple outgoing(const Call& call, const Communicator& communicator, int64_t mode) {
  Tuple tuple = call.tuple(OpKind::send, communicator, mode);
  tuple.peer = neutral_rank(call.arguments.get<int>(Role::destination));
  tuple.tag = call.arguments.get<int>(Role::send_tag);
  set_size(tuple, call, sending);
  return tuple;
}

Tuple incoming(const Call& call, const Communicator& communicator, OpKind kind) {
  Tuple tuple = call.tuple(kind, communicator);
  tuple.peer = neutral_rank(call.arguments.get<int>(Role::source));
  tuple.tag = neutral_tag(call.arguments.get<int>(Role::receive_tag));
  set_size(tuple, call, receiving);
  return tuple;
}

[[gnu::flatten]] int send_as(Call& call, int64_t mode) {
  return call.perform(outgoing(call, communicator_of(call.arguments), mode));
}

/// What a matched probe found: a receive that is posted, and that MPI_Mrecv or a request will complete.
Mutex message_mutex;
WordMap<format::RequestName> messages;

void post_matched(const Call& call, Tuple found) {
  if (found.peer == format::null_process) return;
  found.operation = static_cast<int64_t>(OpKind::receive) | format::nonblocking;
  call.log().add(Record::operation, found);
  const Lock lock(message_mutex, mpi.threaded);
  messages.set(handle_at(call.arguments.get<void*>(Role::message)), call.log().next_request());
}

std::optional<format::RequestName> take_matched(const void* handle) {
  const Lock lock(message_mutex, mpi.threaded);
  const format::RequestName* found = handle != nullptr ? messages.find(handle_at(handle)) : nullptr;
  if (found == nullptr) return std::nullopt;
  const format::RequestName name = *found;
  messages.erase(handle_at(handle));
  return name;
}

}  // namespace

int send(Call& call) { return send_as(call, 0); }
int synchronous_send(Call& call) { return send_as(call, format::synchronous); }
int buffered_send(Call& call) { return send_as(call, format::buffered); }

[[gnu::flatten]] int receive(Call& call) {
  return call.perform(incoming(call, communicator_of(call.arguments), OpKind::receive));
}

int exchange(Call& call) {
  const Communicator communicator = communicator_of(call.arguments);
  return call.perform(
      std::array{outgoing(call, communicator, 0), incoming(call, communicator, OpKind::receive)});
}

int probe(Call& call) {
  const Tuple tuple = incoming(call, communicator_of(call.arguments), OpKind::probe);
  const bool is_poll = (call.arguments.function.traits & polls) != 0;
  Status spare;
  const Status* status = call.ensure_status(spare);
  CallLog& log = call.log();
  if (!is_poll) {
    log.enter(tuple, call.entered);
    log.stream().settle();
  }
  const int code = is_poll ? call.forward_poll() : call.arguments.forward();
  if (is_poll && call.found_nothing(code)) {
    log.fold_poll(call.site, call.entered, ticks());
    log.add_probed(tuple);
    log.stream().publish();
    return code;
  }
  if (is_poll) log.enter(tuple, call.entered);
  if (code != mpi_success)
    log.failed(code);
  else
    call.add_status(tuple, *status);
  if (code == mpi_success && call.arguments.has(Role::message))
    post_matched(call, as_received(tuple, *status));
  log.leave(ticks());
  return code;
}

int matched_receive(Call& call) {
  const auto name = take_matched(call.arguments.get<void*>(Role::message));
  const bool is_in_log = name && name->stream != CallLog::no_stream;
  if (is_in_log) call.log().mode = CallLog::Mode::writing;
  call.enter();
  const int code = call.arguments.forward();
  if (is_in_log && took_effect(code)) {
    const bool has_request = call.arguments.has(Role::request);
    if (has_request) keep_request(call.arguments, std::array<Tuple, 1>(), &*name);
    call.log().add(has_request ? Record::ready : Record::complete, *name, 1);
  }
  call.log().leave(ticks());
  return code;
}

}  // namespace rankscope::recorder
