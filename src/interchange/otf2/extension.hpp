// What our own archives say beyond OTF2's records, in attributes, parameters and properties that other
// tools pass over. The reader finds them by name.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <string_view>

#include "format/operation.hpp"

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
};
inline constexpr std::array extra_names = {
    "rankscope::call_flags", "rankscope::polls", "rankscope::busy_ns",      "rankscope::continues_run",
    "rankscope::flags",      "rankscope::kind",  "rankscope::communicator", "rankscope::peer",
    "rankscope::tag",        "rankscope::bytes", "rankscope::received"};

/// Parameters whose value is a request. They tell of operations for which OTF2 has no record, such as
/// probes and receives that never completed.
enum class Note : uint8_t { posts, completes, awaits };
inline constexpr std::array note_names = {"rankscope::posts", "rankscope::completes", "rankscope::awaits"};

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
// Of a thread.
constexpr const char* ended = "rankscope::ended";
// Of a calling context.
constexpr const char* caller = "rankscope::caller";
constexpr const char* module = "rankscope::module";
constexpr const char* offset = "rankscope::offset";
constexpr const char* directory = "rankscope::directory";
}  // namespace property

struct Collective {
  std::string_view name;  ///< of the blocking function, in lower case
  OTF2_CollectiveOp op;
  OpKind kind;
};

inline constexpr auto collectives = std::to_array<Collective>({
    {"barrier", OTF2_COLLECTIVE_OP_BARRIER, OpKind::barrier},
    {"bcast", OTF2_COLLECTIVE_OP_BCAST, OpKind::one_to_all},
    {"gather", OTF2_COLLECTIVE_OP_GATHER, OpKind::all_to_one},
    {"gatherv", OTF2_COLLECTIVE_OP_GATHERV, OpKind::all_to_one},
    {"scatter", OTF2_COLLECTIVE_OP_SCATTER, OpKind::one_to_all},
    {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OpKind::one_to_all},
    {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OpKind::all_to_all},
    {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, OpKind::all_to_all},
    {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OpKind::all_to_all},
    {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OpKind::all_to_all},
    {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, OpKind::all_to_all},
    {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OpKind::all_to_all},
    {"reduce", OTF2_COLLECTIVE_OP_REDUCE, OpKind::all_to_one},
    {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OpKind::all_to_all},
    {"scan", OTF2_COLLECTIVE_OP_SCAN, OpKind::scan},
    {"exscan", OTF2_COLLECTIVE_OP_EXSCAN, OpKind::scan},
    {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, OpKind::all_to_all},
    {"comm_dup", OTF2_COLLECTIVE_OP_CREATE_HANDLE, OpKind::other_collective},
    {"comm_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OpKind::other_collective},
});

constexpr bool has_root(OpKind kind) { return kind == OpKind::one_to_all || kind == OpKind::all_to_one; }

}  // namespace rankscope::otf2
