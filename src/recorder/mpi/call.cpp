#include "recorder/mpi/call.hpp"

#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {
namespace {

int prepare_persistent(const Call& call, std::span<const Tuple> operations) {
  call.enter();
  const int code = call.arguments.forward();
  if (code == mpi_success) keep_request(call.arguments, operations, nullptr);
  call.log().leave(ticks());
  return code;
}

}  // namespace

int Call::perform(std::span<const Tuple> operations) const {
  if ((arguments.function.traits & persistent) != 0) return prepare_persistent(*this, operations);
  const Tuple& last = operations.back();
  const bool has_request = (last.operation & format::nonblocking) != 0;
  Status spare;
  const bool receives = !has_request && last.kind() == OpKind::receive;
  const Status* status = receives ? ensure_status(spare) : nullptr;

  log().enter(operations.front(), entered);
  if (operations.size() > 1) log().add(Record::operation, last);
  log().stream().settle();
  format::RequestName name;
  if (has_request) name = log().next_request();
  if (has_request && operations.size() > 1) log().next_request();

  const int code = arguments.forward();

  if (!took_effect(code))
    log().failed(code);
  else if (has_request)
    keep_request(arguments, operations, &name);
  else if (status != nullptr)
    add_status(last, *status);
  log().leave(ticks());
  return code;
}

int Call::poll_for(const Tuple& awaited) const {
  const int code = forward_poll();
  if (found_nothing(code)) {
    log().fold_poll(site, entered, ticks());
    if (awaited.operation != 0) log().add_probed(awaited);
    log().stream().publish();
  } else {
    log().enter(awaited, entered);
    if (code != mpi_success) log().failed(code);
    log().leave(ticks());
  }
  return code;
}

int plain(Call& call) {
  if (mpi.usable && call.arguments.has(Role::request)) return call.perform(call.tuple(OpKind::none, {}));
  call.enter();
  const int code = call.arguments.forward();
  call.log().leave(ticks());
  return code;
}

}  // namespace rankscope::recorder
