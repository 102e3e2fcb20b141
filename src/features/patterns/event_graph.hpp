// A trace as the search sees it: each rank's sends, receives and collectives in the order in which they
// happen, and the messages of each pair of ranks in a row. About 22 bytes a message.
#pragma once

#include <boost/container/vector.hpp>
#include <map>
#include <ranges>
#include <set>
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
  uint32_t line;  ///< of the send: its site, and its tag too where the site has a few that recur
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

/// For each rank, some of its messages' operations, rising.
using Excerpt = std::vector<std::vector<OpId>>;

class EventGraph {
 public:
  /// One-sided transfers are events only if asked for. Each is an item whose two steps are its origin's.
  /// The graph of an excerpt knows nothing of the other operations, and may not be asked about them.
  explicit EventGraph(const Trace& traced, bool with_transfers = false, const Excerpt& excerpt = {});

  OpId event_at(int rank, size_t step) const { return OpId(packing::from_near(step, events_[rank][step])); }
  /// In order.
  auto events_of(int rank) const {
    return std::views::iota(size_t{0}, events_[rank].size()) |
           std::views::transform([this, rank](size_t step) { return event_at(rank, step); });
  }
  /// None for an operation that is no event.
  ItemId item_of(int rank, OpId op) const {
    return marks_[rank][op] < items.size() ? ItemId(marks_[rank][op]) : ItemId();
  }
  /// None past the rank's last event.
  ItemId item_at(int rank, size_t step) const {
    return step < events_[rank].size() ? item_of(rank, event_at(rank, step)) : ItemId();
  }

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
    return {rank, event_at(rank, items[item].send_step)};
  }
  Time sent_at(uint32_t item) const { return trace.posting_call(op_of(channel_of(item), item)).enter; }
  const Envelope& envelope(const Channel& of, uint32_t item) const {
    const OpRef ref = op_of(of, item);
    return trace.ranks[ref.rank].envelope(trace.op(ref));
  }
  OpRef receive_of(const Channel& of, uint32_t item) const {
    return {of.destination, trace.op(op_of(of, item)).link};
  }
  uint8_t forms_of(OpRef ref) const;
  std::set<int64_t> sizes_of(std::span<const uint32_t> messages) const {
    std::set<int64_t> sizes;
    for (const uint32_t item : messages) sizes.insert(envelope(channel_of(item), item).bytes);
    return sizes;
  }

  const Trace& trace;
  std::vector<Channel> channels;  ///< by source, communicator and destination; then collectives, by members
  boost::container::vector<Item> items;  ///< not cleared first, so that all cores touch their pages
  std::vector<SiteId> sites;             ///< of each line

 private:
  template <class Ids>
  std::vector<uint32_t> add_events(int number, const Ids& ids, bool with_transfers);
  void add_sends(int source);
  void add_collectives();
  void split_lines();
  /// Gives the step that the event had.
  uint32_t mark(OpRef event, size_t item) { return ~std::exchange(marks_[event.rank][event.op], item); }

  std::vector<uint8_t> forms_;  ///< by site
  std::vector<NarrowColumn> events_;
  /// By rank and operation: its item, or until it has one, its step with all bits flipped.
  std::vector<boost::container::vector<uint32_t>> marks_;
};

}  // namespace rankscope::patterns
