#include "recorder/mpi/joinings.hpp"

#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/log.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/process.hpp"

namespace rankscope::recorder {
namespace {

uint64_t key_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()) | 1; }

/// Open MPI tells a spawned process which rank of which job spawned it. Only the low bits of that job's
/// number are known to the parent.
uint64_t key_of_parent(uint64_t job, uint64_t rank) { return (job % 65'536 << 32 | rank) + 1; }

/// What only the leader of a side is given, and the other side's leader knows too.
uint64_t leaders_key(const Invocation& call) {
  if (call.has(Role::send_tag)) return static_cast<uint64_t>(call.get<uint32_t>(Role::send_tag)) + 1;
  if (call.has(Role::path)) return key_of(call.get<const char*>(Role::path));
  const char* job = format::first_variable({"PMIX_NAMESPACE"});  // JOB, or LAUNCHER@JOB
  const char* at = std::strrchr(job, '@');
  return key_of_parent(std::strtoul(at != nullptr ? at + 1 : job, nullptr, 10), world_rank);
}

void write(const Communicator& made, int64_t local, int64_t peer, uint64_t key, uint64_t began,
           uint64_t ended) {
  Define(format::Definition::joining)
      .number(made.number)
      .number(local)
      .number(peer)
      .number(key)
      .number(began)
      .number(ended);
}

}  // namespace

void define_joining(const Invocation& call, const Communicator& made, uint64_t began) {
  if (made.number == format::no_communicator) return;
  const KeepErrno keep;
  const uint64_t ended = nanoseconds(CLOCK_REALTIME);
  const bool leads = call.has(Role::root) && call.get<int>(Role::root) == made.rank;
  const Communicator peer = leads && call.has(Role::peer_comm)
                                ? find_communicator(handle_of(call, Role::peer_comm))
                                : Communicator{};
  write(made, communicator_of(call).number, peer.number, leads ? leaders_key(call) : 0, began, ended);
}

void define_parent(uint64_t began) {
  Handle parent = 0;
  if (mpi.Comm_get_parent == nullptr || mpi.Comm_get_parent(&parent) != mpi_success ||
      !is_valid(parent, mpi.null_comm))
    return;
  char* rest = nullptr;
  const uint64_t job = std::strtoul(format::first_variable({"OMPI_PARENT_PORT"}), &rest, 10);  // JOB.RANK:TAG
  const uint64_t key = *rest == '.' ? key_of_parent(job, std::strtoul(rest + 1, nullptr, 10)) : 0;
  write(define_communicator(parent, {.function = "MPI_Comm_get_parent"}), format::world_communicator,
        format::no_communicator, key, began, began);
}

}  // namespace rankscope::recorder
