// A trace as the search sees it: each rank's sends, receives and collectives in the order in which they
// happen, and the messages of each pair of ranks in a row. About 32 bytes a message.
#pragma once

#include <boost/container/vector.hpp>
#include <map>
#include <unordered_map>

#include "features/patterns/language/reference.hpp"
#include "trace/model/trace.hpp"

namespace rankscope::patterns {

using ItemId = Id<struct ItemTag>;
using InstanceId = Id<struct InstanceTag>;

/// A message with both its ends, or a collective with all its members. A step is an index of a rank's
/// events; receives that one call completes share the step of the first.
struct Item {
  uint32_t send_step;  ///< of a collective: on its lowest rank
  uint32_t receive_step;
  uint32_t line;   ///< of the send: its site, and its tag too where the site has a few that recur
  uint16_t batch;  ///< how many of its channel's messages the same call received
  uint8_t send_forms, receive_forms;
};

/// The messages from one rank to another on one communicator, or the collectives of one set of ranks.
struct Channel {
  int source = -1, destination = -1;  ///< -1 for collectives
  CommId communicator;
  uint32_t begin = 0, end = 0;  ///< of its items, in the order of sending
  Range tags, bytes;
  bool is_one_sided = false;

  std::vector<int> members;     ///< of collectives, sorted
  std::vector<uint32_t> steps;  ///< of collectives: member by member, a step for each item

  bool is_collective() const { return source < 0; }
  uint32_t size() const { return end - begin; }
};

class EventGraph {
 public:
  /// One-sided transfers are events only if asked for. Each is an item whose two steps are its origin's.
  explicit EventGraph(const Trace& traced, bool with_transfers = false);

  /// Nothing if there is no such traffic.
  const Channel* channel(int source, int destination, CommId communicator, bool is_one_sided = false) const;
  std::span<const Channel> channels_from(int source, CommId communicator) const;
  const Channel* collectives_of(const std::vector<int>& sorted_ranks) const;

  const Channel& channel_of(uint32_t item) const {
    return *std::ranges::upper_bound(channels, item, {}, &Channel::end);
  }
  size_t index_of(const Channel& of) const { return &of - channels.data(); }
  SiteId site_of(uint32_t item) const { return sites[items[item].line]; }
  /// The operation of its sender, or of its lowest rank.
  OpRef op_of(const Channel& of, uint32_t item) const {
    const int rank = of.is_collective() ? of.members.front() : of.source;
    return {rank, events[rank][items[item].send_step]};
  }
  Time sent_at(uint32_t item) const { return trace.posting_call(op_of(channel_of(item), item)).enter; }
  const Envelope& envelope(const Channel& of, uint32_t item) const {
    const OpRef ref = op_of(of, item);
    return trace.ranks[ref.rank].envelope(trace.op(ref));
  }

  const Trace& trace;
  std::vector<Channel> channels;  ///< by source, then communicator; then those of collectives, by members
  boost::container::vector<Item> items;    ///< not cleared first, so that all cores touch their pages
  std::vector<SiteId> sites;               ///< of each line
  std::vector<Column<OpId>> events;        ///< of each rank, in order
  std::vector<Column<ItemId>> item_of_op;  ///< of each rank; none for an operation that is no event

 private:
  void add_sends(int source, const std::vector<uint8_t>& forms);
  void add_collectives();
  void add_other_ends(int number, const std::vector<uint8_t>& forms_by_site);
  void split_lines();

  std::vector<std::unordered_map<uint64_t, uint32_t>> channels_from_;
};

}  // namespace rankscope::patterns
