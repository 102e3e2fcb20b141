#include "features/patterns/event_graph.hpp"

#include <array>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope::patterns {
namespace {

uint64_t key_of(int destination, CommId communicator, bool is_one_sided) {
  return uint64_t{communicator} << 32 | (is_one_sided ? 1U << 31 : 0) | static_cast<uint32_t>(destination);
}

bool is_transfer(const Envelope& envelope) {
  return envelope.kind == OpKind::remote_access && envelope.peer >= 0;
}

bool is_matched_message(const Rank& rank, const Op& op) {
  return op.link.exists() && rank.envelope(op).is_message();
}

bool is_meeting(const Rank& rank, const Op& op) {
  const OpKind kind = rank.envelope(op).kind;
  return op.link.exists() && is_collective(kind) && kind != OpKind::other_collective;
}

/// What the function of each site says about the form of its operations.
std::vector<uint8_t> forms_by_site(const Trace& trace) {
  std::vector<uint8_t> forms;
  forms.reserve(trace.sites.size());
  for (const Site& site : trace.sites) {
    const std::string name = lower_case(trace.functions[site.function].name);
    forms.push_back(name.starts_with("mpi_start")                     ? form::persistent
                    : name.find("sendrecv") != std::string::npos      ? form::sendrecv
                    : name.ends_with("any") || name.ends_with("some") ? form::wildcard
                                                                      : 0);
  }
  return forms;
}

Column<uint8_t> forms_of(const Rank& rank, const std::vector<uint8_t>& by_site) {
  Column<uint8_t> forms;
  forms.reserve(rank.ops.size());
  int probed = format::no_peer;
  for (const Op& op : rank.ops) {
    const Envelope& envelope = rank.envelope(op);
    unsigned bits = by_site[rank.calls[op.post].site];
    bits |= envelope.is(Envelope::nonblocking) ? form::nonblocking : form::blocking;
    if (envelope.is(Envelope::synchronous)) bits |= form::synchronous;
    if (is_transfer(envelope)) bits = envelope.bytes == 0 && envelope.received > 0 ? form::get : form::put;
    if (envelope.kind == OpKind::receive) {
      if (envelope.is(Envelope::posted_any_source) || envelope.peer == probed) bits |= form::wildcard;
      if (op.done.exists()) bits |= by_site[rank.calls[op.done].site] & form::wildcard;
    }
    const bool probes_any = envelope.kind == OpKind::probe && envelope.is(Envelope::posted_any_source);
    probed = probes_any ? envelope.peer : format::no_peer;
    forms.push_back(static_cast<uint8_t>(bits));
  }
  return forms;
}

/// Twice the call in which it happens, and one more for a receive, which follows a send of the same call.
uint64_t moment_of(const Rank& rank, const Op& op) {
  if (rank.envelope(op).kind != OpKind::receive) return uint64_t{op.post} * 2;
  return uint64_t{op.done.exists() ? op.done : op.post} * 2 + 1;
}

/// A counting sort by call, so that the cost does not depend on how many requests are pending.
Column<OpId> events_of(const Rank& rank, bool with_transfers) {
  const auto is_event = [&](const Op& op) {
    return is_matched_message(rank, op) || is_meeting(rank, op) ||
           (with_transfers && is_transfer(rank.envelope(op)));
  };
  std::vector<uint32_t> starts(2 * rank.calls.size() + 1);
  for (const Op& op : rank.ops)
    if (is_event(op)) ++starts[moment_of(rank, op) + 1];
  for (size_t moment = 1; moment < starts.size(); ++moment) starts[moment] += starts[moment - 1];
  Column<OpId> events;
  events.resize(starts.back());
  for (OpId id(0); id < rank.ops.size(); ++id)
    if (is_event(rank.ops[id])) events[starts[moment_of(rank, rank.ops[id])]++] = id;
  if (rank.threads.size() > 1)
    std::ranges::stable_sort(events, {}, [&](OpId id) {
      const uint64_t moment = moment_of(rank, rank.ops[id]);
      const Call& call = rank.calls[moment / 2];
      return moment % 2 == 1 ? call.leave : call.enter;
    });
  return events;
}

Column<uint32_t> steps_of(const Rank& rank, const Column<OpId>& events) {
  Column<uint32_t> steps;
  steps.resize(rank.ops.size());
  uint64_t last = UINT64_MAX;
  uint32_t step = 0;
  for (uint32_t index = 0; index < events.size(); ++index) {
    const uint64_t moment = moment_of(rank, rank.ops[events[index]]);
    if (moment != last || moment % 2 == 0) step = index;
    last = moment;
    steps[events[index]] = step;
  }
  return steps;
}

bool is_matched_send(const Rank& rank, const Op& op) {
  return rank.envelope(op).kind == OpKind::send && is_matched_message(rank, op);
}

void widen(Range& range, int64_t value) { range = {std::min(range.low, value), std::max(range.high, value)}; }

/// Each has its number of messages in `end`.
std::vector<Channel> find_channels(const Rank& rank, int source, bool with_transfers) {
  std::vector<uint32_t> counts(rank.envelopes.size());
  for (const Op& op : rank.ops)
    counts[op.envelope] +=
        is_matched_send(rank, op) || (with_transfers && is_transfer(rank.envelope(op))) ? 1 : 0;
  std::map<uint64_t, Channel> found;
  for (size_t id = 0; id < counts.size(); ++id) {
    if (counts[id] == 0) continue;
    const Envelope& e = rank.envelopes[id];
    Channel& channel = found[key_of(e.peer, e.communicator, is_transfer(e))];
    const int64_t bytes = e.bytes > 0 ? e.bytes : e.received;
    if (channel.end == 0)
      channel = {source, e.peer, e.communicator, 0, 0, {e.tag, e.tag}, {bytes, bytes}, false, is_transfer(e)};
    channel.end += counts[id];
    widen(channel.tags, e.tag);
    widen(channel.bytes, bytes);
  }
  std::vector<Channel> channels;
  channels.reserve(found.size());
  for (auto& [key, channel] : found) channels.push_back(std::move(channel));
  return channels;
}

void count_batches(std::span<Item> items) {
  for (size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && items[end].receive_step == items[first].receive_step) ++end;
    for (size_t index = first; index < end; ++index)
      items[index].batch = static_cast<uint16_t>(std::min<size_t>(end - first, UINT16_MAX));
  }
}

void check_count(uint64_t items) {
  if (items >= ItemId::none) throw Error("patterns cannot be searched in over 4,294,967,294 messages");
}

}  // namespace

EventGraph::EventGraph(const Trace& traced, bool with_transfers)
    : trace(traced),
      events(trace.ranks.size()),
      item_of_op(trace.ranks.size()),
      with_transfers_(with_transfers) {
  const std::vector<uint8_t> by_site = forms_by_site(trace);
  std::vector<Column<uint32_t>> steps(trace.ranks.size());
  std::vector<Column<uint8_t>> forms(trace.ranks.size());
  for_each_in_parallel(trace.ranks.size(), [&](size_t number) {
    const Rank& rank = trace.ranks[number];
    events[number] = events_of(rank, with_transfers);
    steps[number] = steps_of(rank, events[number]);
    forms[number] = forms_of(rank, by_site);
    item_of_op[number].resize(rank.ops.size());
  });
  add_messages(steps, forms);
  add_collectives(steps);
}

void EventGraph::add_messages(const std::vector<Column<uint32_t>>& steps,
                              const std::vector<Column<uint8_t>>& forms) {
  auto found = map_in_parallel(trace.ranks.size(), [&](size_t number) {
    return find_channels(trace.ranks[number], static_cast<int>(number), with_transfers_);
  });
  channels_from_.resize(trace.ranks.size());
  uint64_t total = 0;
  for (std::vector<Channel>& list : found)
    for (Channel& added : list) {
      check_count(total + added.end);
      const uint32_t count = added.end;
      added.begin = added.end = static_cast<uint32_t>(total);
      total += count;
      channels_from_[added.source][key_of(added.destination, added.communicator, added.is_one_sided)] =
          static_cast<uint32_t>(channels.size());
      channels.push_back(std::move(added));
    }
  items.resize(total);
  for_each_in_parallel(trace.ranks.size(), [&](size_t source) {
    const Rank& rank = trace.ranks[source];
    std::vector<Channel*> by_envelope(rank.envelopes.size());
    for (const OpId id : events[source]) {
      const Op& op = rank.ops[id];
      const Envelope& sent = rank.envelope(op);
      if (sent.kind != OpKind::send && !is_transfer(sent)) continue;
      Channel*& to = by_envelope[op.envelope];
      if (to == nullptr)
        to = &channels[channels_from_[source].at(key_of(sent.peer, sent.communicator, is_transfer(sent)))];
      const OpRef end = to->is_one_sided ? OpRef{static_cast<int>(source), id} : OpRef{sent.peer, op.link};
      items[to->end] = {steps[source][id], steps[end.rank][end.op], rank.calls[op.post].site, id, 1,
                        forms[source][id], forms[end.rank][end.op]};
      item_of_op[source][id] = item_of_op[end.rank][end.op] = ItemId(to->end);
      to->has_several_sites |= items[to->end].site != items[to->begin].site;
      ++to->end;
    }
    for (const auto& [key, index] : channels_from_[source])
      count_batches({items.begin() + channels[index].begin, channels[index].size()});
  });
}

void EventGraph::add_collectives(const std::vector<Column<uint32_t>>& steps) {
  struct Meeting {
    uint32_t step, instance;
    const CollectiveSequence* sequence;
  };
  // Communicators with the same members share a channel, as a Cartesian one and its parent do.
  std::map<std::vector<int>, std::vector<Meeting>> by_members;
  const std::vector<CollectiveSequence> sequences = collective_sequences(trace);
  for (const CollectiveSequence& sequence : sequences) {
    if (sequence.length == 0) continue;
    std::vector<int> members;
    members.reserve(sequence.members.size());
    for (const auto& member : sequence.members) members.push_back(member.rank);
    const auto lowest = static_cast<size_t>(std::ranges::min_element(members) - members.begin());
    std::ranges::sort(members);
    if (members.front() < 0) continue;
    std::vector<Meeting>& meetings = by_members[members];
    for (const Participation& part : sequence.members[lowest].parts) {
      bool is_whole = true;
      for (size_t member = 0; member < members.size() && is_whole; ++member) {
        const OpRef ref = sequence.at(member, part.instance);
        is_whole = ref.exists() && is_meeting(trace.ranks[ref.rank], trace.op(ref));
      }
      if (is_whole) meetings.push_back({steps[members.front()][part.op], part.instance, &sequence});
    }
  }
  for (auto& [members, meetings] : by_members) {
    if (meetings.empty()) continue;
    check_count(items.size() + meetings.size());
    std::ranges::sort(meetings, {}, &Meeting::step);
    Channel added{.begin = static_cast<uint32_t>(items.size()), .members = members};
    added.steps.resize(members.size() * meetings.size());
    for (size_t index = 0; index < meetings.size(); ++index) {
      const Meeting& meeting = meetings[index];
      for (size_t member = 0; member < members.size(); ++member) {
        const OpRef ref = meeting.sequence->at(member, meeting.instance);
        const size_t row = members[member] == ref.rank
                               ? member
                               : std::ranges::lower_bound(members, ref.rank) - members.begin();
        added.steps[row * meetings.size() + index] = steps[ref.rank][ref.op];
        item_of_op[ref.rank][ref.op] = ItemId(added.begin + index);
        if (row == 0) items.push_back({meeting.step, meeting.step, trace.posting_call(ref).site, ref.op});
      }
    }
    added.end = static_cast<uint32_t>(items.size());
    collectives_[members] = static_cast<uint32_t>(channels.size());
    channels.push_back(std::move(added));
  }
}

const Channel* EventGraph::channel(int source, int destination, CommId communicator,
                                   bool is_one_sided) const {
  const auto found = channels_from_[source].find(key_of(destination, communicator, is_one_sided));
  return found == channels_from_[source].end() ? nullptr : &channels[found->second];
}

const Channel* EventGraph::collectives_of(const std::vector<int>& sorted_ranks) const {
  const auto found = collectives_.find(sorted_ranks);
  return found == collectives_.end() ? nullptr : &channels[found->second];
}

std::span<const Channel> EventGraph::channels_from(int source, CommId communicator) const {
  using Key = std::pair<unsigned, uint32_t>;
  return std::ranges::equal_range(channels, Key(source, communicator), {},
                                  [](const Channel& one) { return Key(one.source, one.communicator); });
}

const Channel& EventGraph::channel_of(uint32_t item) const {
  return *std::ranges::upper_bound(channels, item, {}, &Channel::end);
}

const Envelope& EventGraph::envelope(const Channel& of, const Item& item) const {
  const Rank& rank = trace.ranks[of.is_collective() ? of.members.front() : of.source];
  return rank.envelope(rank.ops[item.op]);
}

Time EventGraph::time_of(const Channel& of, const Item& item) const {
  return trace.posting_call({of.is_collective() ? of.members.front() : of.source, item.op}).enter;
}

}  // namespace rankscope::patterns
