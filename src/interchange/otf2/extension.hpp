// What our own archives say beyond OTF2's records, in attributes, parameters and properties that other
// tools pass over. The reader finds them by name.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <string_view>

#include "format/collectives.hpp"

namespace rankscope::otf2 {

constexpr const char* own_creator = "rankscope";

/// Attributes, all of type INT64. An absent one is 0.
enum class Extra : uint8_t {
  call_flags,  // on an Enter, like the next three
  polls,
  busy_ns,
  continues_run,
  flags,  // of an operation, beside `nonblocking`
  kind,   // on `Note::posts`, like the rest
  communicator,
  peer,
  tag,
  bytes,
  received,
  further_runs,  // on `Note::awaits`: how many of the runs of polls that follow await it too
  // On Enter, for the calls of a thread runtime.
  repeats,
  barrier,   // the same for all that meet in it
  releaser,  // 1 + the thread that it waited for
  released_ns,
};
inline constexpr std::array extra_names = {
    "rankscope::call_flags", "rankscope::polls",   "rankscope::busy_ns",      "rankscope::continues_run",
    "rankscope::flags",      "rankscope::kind",    "rankscope::communicator", "rankscope::peer",
    "rankscope::tag",        "rankscope::bytes",   "rankscope::received",     "rankscope::further_runs",
    "rankscope::repeats",    "rankscope::barrier", "rankscope::releaser",     "rankscope::released_ns"};

/// Parameters whose value is a request. They tell of operations for which OTF2 has no record, such as
/// probes and receives that never completed.
enum class Note : uint8_t { posts, completes, awaits, readies };
inline constexpr std::array note_names = {"rankscope::posts", "rankscope::completes", "rankscope::awaits",
                                          "rankscope::readies"};

/// Properties, all strings.
namespace property {
// Of the root of the system tree.
constexpr const char* has_gaps = "rankscope::has_gaps";
constexpr std::string_view run_prefix = "rankscope::run::";
// Of a process.
constexpr const char* ending = "rankscope::ending";
constexpr const char* signal = "rankscope::signal";
constexpr const char* pid = "rankscope::pid";
constexpr const char* last_seen = "rankscope::last_seen_ns";
constexpr const char* lost_calls = "rankscope::lost_calls";
constexpr const char* neighbours = "rankscope::neighbours";  ///< "COMMUNICATOR RANK RANK;..."
constexpr const char* unseen_time = "rankscope::unseen_time";
// Of a thread.
constexpr const char* ended = "rankscope::ended";
constexpr const char* seat = "rankscope::seat";
// Of a calling context.
constexpr const char* caller = "rankscope::caller";
constexpr const char* module = "rankscope::module";
constexpr const char* offset = "rankscope::offset";
constexpr const char* directory = "rankscope::directory";
}  // namespace property

struct Collective {
  std::string_view name;  ///< of the blocking function
  OTF2_CollectiveOp op;

  OpKind kind() const {
    const NamedCollective* named = collective_named(name);
    return named != nullptr ? named->kind() : OpKind::other_collective;
  }
};

inline constexpr auto collectives = std::to_array<Collective>({
    {"MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER},
    {"MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST},
    {"MPI_Gather", OTF2_COLLECTIVE_OP_GATHER},
    {"MPI_Gatherv", OTF2_COLLECTIVE_OP_GATHERV},
    {"MPI_Scatter", OTF2_COLLECTIVE_OP_SCATTER},
    {"MPI_Scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
    {"MPI_Allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
    {"MPI_Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
    {"MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
    {"MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
    {"MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
    {"MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE},
    {"MPI_Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
    {"MPI_Scan", OTF2_COLLECTIVE_OP_SCAN},
    {"MPI_Exscan", OTF2_COLLECTIVE_OP_EXSCAN},
    {"MPI_Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
    {"MPI_Comm_dup", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
    {"MPI_Comm_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
});

constexpr bool has_root(OpKind kind) { return kind == OpKind::one_to_all || kind == OpKind::all_to_one; }

}  // namespace rankscope::otf2
