// The reference trace of a pattern: what each place of a group does, for one choice of parameters.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/collectives.hpp"

namespace rankscope::patterns {

struct Range {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  auto operator<=>(const Range&) const = default;
  bool holds(int64_t value) const { return low <= value && value <= high; }
};

/// Ways of making a call. A condition names those that an event must have.
namespace form {
constexpr uint8_t blocking = 1;
constexpr uint8_t nonblocking = 2;
constexpr uint8_t persistent = 4;
constexpr uint8_t sendrecv = 8;
constexpr uint8_t synchronous = 16;
constexpr uint8_t wildcard = 32;
inline constexpr std::array words{"blocking", "nonblocking", "persistent",
                                  "sendrecv", "synchronous", "wildcard"};
// A one-sided transfer is a send that has one of these, and no receive.
constexpr uint8_t put = 64;
constexpr uint8_t get = 128;
}  // namespace form

/// None for any.
using Collective = std::optional<CollectiveOperation>;

struct CollectiveKeyword {
  std::string_view name;
  Collective collective;
};
inline constexpr auto collective_keywords = std::to_array<CollectiveKeyword>({
    {"collective", std::nullopt},
    {"barrier", CollectiveOperation::barrier},
    {"bcast", CollectiveOperation::broadcast},
    {"reduce", CollectiveOperation::reduce},
    {"allreduce", CollectiveOperation::allreduce},
    {"gather", CollectiveOperation::gather},
    {"scatter", CollectiveOperation::scatter},
    {"allgather", CollectiveOperation::allgather},
    {"alltoall", CollectiveOperation::alltoall},
    {"scan", CollectiveOperation::scan},
    {"reduce_scatter", CollectiveOperation::reduce_scatter},
    {"neighbourhood", CollectiveOperation::neighbourhood},
});

struct Condition {
  Range tag, bytes;
  uint8_t send_forms = 0, receive_forms = 0;
  Collective collective{};
  int root = -1;              ///< a place; -1 for any
  std::string_view origin{};  ///< a function or FILE:LINE, in the library's memory; empty for any

  auto operator<=>(const Condition&) const = default;
  bool is_one_sided() const { return (send_forms & (form::put | form::get)) != 0; }
};

constexpr int32_t nothing = -1;

/// A node of one place's partial order. It refers only to nodes before it.
struct Node {
  enum class Kind : uint8_t { send, receive, collective, join };

  Kind kind = Kind::join;
  int32_t after = nothing;  ///< it may not come before this node
  int32_t also = nothing;   ///< a join is no event, and stands for the later of `after` and `also`
  int32_t slot = nothing;   ///< of an event: an index of `Reference::slots`
};

/// One message, or one collective of the whole group.
struct Slot {
  int32_t source = nothing, destination = nothing;  ///< places; nothing for a collective
  int32_t block = nothing;                          ///< nothing if every instance has it exactly once
  Condition condition;                              ///< of both ends together
};

/// Slots that occur together 0 to `most` times: the parts of `optional` or `repeat` blocks that messages
/// connect. The repetitions that a `repeat` must have are written out as plain slots before it. On each
/// place, a block's nodes are consecutive, and come in order after one node.
struct Block {
  int64_t most = 1;
  std::vector<int32_t> slots;  ///< rising
};

struct Reference {
  std::vector<std::vector<Node>> places;
  /// Messages by source, and then in the order in which the source's text gives them; then collectives.
  std::vector<Slot> slots;
  std::vector<Block> blocks;  ///< by their first slot
};

}  // namespace rankscope::patterns
