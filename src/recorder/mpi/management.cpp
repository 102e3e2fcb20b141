// The calls that make and free communicators, windows and files.
#include "recorder/core/definitions.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

/// The handle that a pointer parameter points to; 0 if the function has no such parameter.
template <class Handle>
uint64_t key_at(const Invocation& arguments, Role role) {
  const Handle* handle = arguments.has(role) ? arguments.get<Handle*>(role) : nullptr;
  return handle != nullptr ? key_of(*handle) : 0;
}

int perform_on(Call& call, const Communicator& parent) {
  if (parent.number == format::no_communicator) return plain(call);
  return call.perform(call.tuple(OpKind::other_collective, parent));
}

Communicator define_made(const Invocation& arguments, int64_t parent) {
  const MPI_Comm made = *arguments.get<MPI_Comm*>(Role::new_comm);
  const int64_t tag = arguments.has(Role::send_tag) ? arguments.integer(Role::send_tag) : 0;
  return is_valid_comm(made) ? define_communicator(made, {parent, tag, arguments.function.name()})
                             : Communicator{};
}

int define_result(const Call& call, int code, int64_t parent) {
  if (code == MPI_SUCCESS) define_made(call.arguments, parent);
  return code;
}

/// For a constructor whose members share no communicator yet: it is the first collective on the new one.
/// `begun` is what the call is known to do before that.
int construct_among_members(Call& call, const Tuple& begun, int64_t parent) {
  CallLog& log = call.log();
  log.enter(begun, call.entered);
  log.stream().settle();
  const int code = call.arguments.forward();
  if (code != MPI_SUCCESS)
    log.failed(code);
  else if (const Communicator made = define_made(call.arguments, parent);
           made.number != format::no_communicator)
    log.add(Record::operation, call.tuple(OpKind::other_collective, made));
  log.leave(ticks());
  return code;
}

}  // namespace

int duplicate(Call& call) {
  const Invocation& arguments = call.arguments;
  const Communicator parent = communicator_of(arguments);
  const int code = perform_on(call, parent);
  if (code != MPI_SUCCESS) return code;
  // After MPI_Comm_idup the handle is set, but MPI may not yet be asked about it.
  define_copy(key_at<MPI_Comm>(arguments, Role::new_comm) | key_at<MPI_Win>(arguments, Role::new_window) |
                  key_at<MPI_File>(arguments, Role::new_file),
              parent, arguments.function.name());
  return code;
}

int construct(Call& call) {
  const Communicator parent = communicator_of(call.arguments);
  return define_result(call, perform_on(call, parent), parent.number);
}

int construct_in_group(Call& call) {
  return construct_among_members(call, {.site = call.site}, communicator_of(call.arguments).number);
}

/// The two groups come from different communicators, so the result has no parent.
int join_groups(Call& call) {
  const Communicator local = communicator_of(call.arguments);
  const Tuple begun = local.number != format::no_communicator ? call.tuple(OpKind::other_collective, local)
                                                              : Tuple{.site = call.site};
  return construct_among_members(call, begun, format::no_communicator);
}

int connect(Call& call) {
  return define_result(call, perform_on(call, communicator_of(call.arguments)), format::no_communicator);
}

int name_communicator(Call& call) {
  const int code = call.arguments.forward();
  if (code != MPI_SUCCESS) return code;
  if (const int64_t number = communicator_of(call.arguments).number; number != format::no_communicator)
    Define(format::Definition::communicator_name)
        .number(number)
        .text(call.arguments.get<const char*>(Role::path));
  return code;
}

int destroy(Call& call) {
  const Invocation& arguments = call.arguments;
  const uint64_t key = key_at<MPI_Comm>(arguments, Role::freed_comm) |
                       key_at<MPI_Win>(arguments, Role::freed_window) |
                       key_at<MPI_File>(arguments, Role::freed_file);
  const Communicator freed = find_communicator(key);
  // Freeing a window or closing a file waits for all members; freeing a communicator does not.
  const int code = arguments.has(Role::freed_comm) ? plain(call) : perform_on(call, freed);
  if (code == MPI_SUCCESS) forget_communicator(key, freed.number);
  return code;
}

}  // namespace rankscope::recorder
