// The calls that make and free communicators, windows and files.
#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/joinings.hpp"

namespace rankscope::recorder {
namespace {

/// What the function's parameter in one of these roles points to.
Handle pointed_to(const Invocation& arguments, Role comm, Role window, Role file) {
  const Role role = arguments.has(comm) ? comm : arguments.has(window) ? window : file;
  const void* place = arguments.get<const void*>(role);
  if (place == nullptr) return 0;
  return role == file ? *static_cast<const Handle*>(place) : handle_at(place);
}

int perform_on(Call& call, const Communicator& parent) {
  if (parent.number == format::no_communicator) return plain(call);
  return call.perform(call.tuple(OpKind::other_collective, parent));
}

/// What tells apart communicators that threads make at the same time.
int64_t tag_given(const Invocation& arguments) {
  if (arguments.has(Role::send_tag)) return arguments.integer(Role::send_tag);
  const char* text = arguments.has(Role::text_tag) ? arguments.get<const char*>(Role::text_tag) : nullptr;
  return text != nullptr ? static_cast<int64_t>(XXH3_64bits(text, std::strlen(text)) >> 1) : 0;
}

Communicator define_made(const Invocation& arguments, int64_t parent) {
  const Handle made = handle_at(arguments.get<void*>(Role::new_comm));
  if (!is_valid(made, mpi.null_comm)) return {};
  const Handle source = arguments.has(Role::comm) ? handle_of(arguments, Role::comm) : 0;
  return define_communicator(made, {parent, tag_given(arguments), arguments.function.name(), source});
}

/// For a constructor whose members share no communicator yet: it is the first collective on the new one.
/// `begun` is what the call is known to do before that.
int construct_among_members(Call& call, const Tuple& begun, int64_t parent) {
  CallLog& log = call.log();
  log.enter(begun, call.entered);
  log.stream().settle();
  const uint64_t began = nanoseconds(CLOCK_REALTIME);
  const int code = call.arguments.forward();
  if (code != mpi_success) {
    log.failed(code);
  } else if (const Communicator made = define_made(call.arguments, parent);
             made.number != format::no_communicator) {
    if (call.arguments.has(Role::peer_comm)) define_joining(call.arguments, made, began);
    log.add(Record::operation, call.tuple(OpKind::other_collective, made));
  }
  log.leave(ticks());
  return code;
}

}  // namespace

int duplicate(Call& call) {
  const Invocation& arguments = call.arguments;
  const Communicator parent = communicator_of(arguments);
  const int code = perform_on(call, parent);
  if (code != mpi_success) return code;
  // After MPI_Comm_idup the handle is set, but MPI may not yet be asked about it.
  define_copy(pointed_to(arguments, Role::new_comm, Role::new_window, Role::new_file), parent,
              arguments.function.name());
  return code;
}

int construct(Call& call) {
  const Communicator parent = communicator_of(call.arguments);
  const int code = perform_on(call, parent);
  if (code == mpi_success) define_made(call.arguments, parent.number);
  return code;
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
  const uint64_t began = nanoseconds(CLOCK_REALTIME);
  const int code = perform_on(call, communicator_of(call.arguments));
  if (code == mpi_success)
    define_joining(call.arguments, define_made(call.arguments, format::no_communicator), began);
  return code;
}

int name_communicator(Call& call) {
  const int code = call.arguments.forward();
  if (code != mpi_success) return code;
  if (const int64_t number = communicator_of(call.arguments).number; number != format::no_communicator)
    Define(format::Definition::communicator_name)
        .number(number)
        .text(call.arguments.get<const char*>(Role::path));
  return code;
}

int destroy(Call& call) {
  const Invocation& arguments = call.arguments;
  const Handle key = pointed_to(arguments, Role::freed_comm, Role::freed_window, Role::freed_file);
  const Communicator freed = find_communicator(key);
  // Freeing a window or closing a file waits for all members; freeing a communicator does not.
  const int code = arguments.has(Role::freed_comm) ? plain(call) : perform_on(call, freed);
  if (code == mpi_success) forget_communicator(key, freed.number);
  return code;
}

}  // namespace rankscope::recorder
