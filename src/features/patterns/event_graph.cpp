#include "features/patterns/event_graph.hpp"

#include <queue>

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

bool begins_item(const Envelope& envelope) { return envelope.kind == OpKind::send || is_transfer(envelope); }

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

uint8_t forms_of(const Rank& rank, const Op& op, const std::vector<uint8_t>& by_site) {
  const Envelope& envelope = rank.envelope(op);
  if (is_transfer(envelope)) return envelope.bytes == 0 && envelope.received > 0 ? form::get : form::put;
  uint8_t bits = by_site[rank.calls[op.post].site];
  bits |= envelope.is(Envelope::nonblocking) ? form::nonblocking : form::blocking;
  if (envelope.is(Envelope::synchronous)) bits |= form::synchronous;
  if (envelope.kind != OpKind::receive) return bits;
  const Envelope& before = rank.envelope(rank.ops[op.id > 0 ? op.id - 1 : 0]);
  const Envelope& asked = before.kind == OpKind::probe && before.peer == envelope.peer ? before : envelope;
  if (envelope.is(Envelope::posted_any_source) || asked.is(Envelope::posted_any_source))
    bits |= form::wildcard;
  return op.done.exists() ? bits | (by_site[rank.calls[op.done].site] & form::wildcard) : bits;
}

/// Twice the call in which it happens, and one more for a receive, which follows a send of the same call.
uint64_t moment_of(const Rank& rank, const Op& op) {
  if (rank.envelope(op).kind != OpKind::receive) return uint64_t{op.post} * 2;
  return uint64_t{op.done.exists() ? op.done : op.post} * 2 + 1;
}

/// Operations are in the order of their posting, so only receives have to be held back. Counts the events of
/// each envelope.
[[gnu::flatten]] Column<OpId> events_of(const Rank& rank, bool with_transfers,
                                        std::vector<uint32_t>& counts) {
  Column<OpId> events;
  events.reserve(rank.ops.size());
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> held;  // the call, then the operation
  const auto complete_before = [&](uint64_t call) {
    for (; !held.empty() && held.top() >> 32 < call; held.pop())
      events.push_back(OpId(held.top() & UINT32_MAX));
  };
  for (const Op& op : rank.ops) {
    const Envelope& envelope = rank.envelope(op);
    if (!(op.link.exists() && envelope.is_message()) && !is_meeting(rank, op) &&
        !(with_transfers && is_transfer(envelope)))
      continue;
    ++counts[op.envelope];
    complete_before(op.post);
    if (envelope.kind == OpKind::receive)
      held.push(moment_of(rank, op) / 2 << 32 | op.id);
    else
      events.push_back(op.id);
  }
  complete_before(UINT64_MAX);
  if (rank.threads.size() > 1)
    std::ranges::stable_sort(events, {}, [&](OpId id) {
      const uint64_t moment = moment_of(rank, rank.ops[id]);
      const Call& call = rank.calls[moment / 2];
      return moment % 2 == 1 ? call.leave : call.enter;
    });
  return events;
}

void widen(Range& range, int64_t value) { range = {std::min(range.low, value), std::max(range.high, value)}; }

/// Each has its number of messages in `end`.
std::map<uint64_t, Channel> find_channels(const Rank& rank, int source, const std::vector<uint32_t>& counts) {
  std::map<uint64_t, Channel> found;
  for (size_t id = 0; id < counts.size(); ++id) {
    const Envelope& e = rank.envelopes[id];
    if (counts[id] == 0 || !begins_item(e)) continue;
    Channel& channel = found[key_of(e.peer, e.communicator, is_transfer(e))];
    const int64_t bytes = e.bytes > 0 ? e.bytes : e.received;
    if (channel.end == 0)
      channel = {source, e.peer, e.communicator, 0, 0, {e.tag, e.tag}, {bytes, bytes}, is_transfer(e)};
    channel.end += counts[id];
    widen(channel.tags, e.tag);
    widen(channel.bytes, bytes);
  }
  return found;
}

void count_batches(std::span<Item> items) {
  for (size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && items[end].receive_step == items[first].receive_step) ++end;
    for (size_t index = first; index < end && end - first > 1; ++index)
      items[index].batch = static_cast<uint16_t>(std::min<size_t>(end - first, UINT16_MAX));
  }
}

}  // namespace

EventGraph::EventGraph(const Trace& traced, bool with_transfers)
    : trace(traced), events(trace.ranks.size()), item_of_op(events.size()), channels_from_(events.size()) {
  auto found = map_in_parallel(events.size(), [&](size_t number) {
    const Rank& rank = trace.ranks[number];
    std::vector<uint32_t> counts(rank.envelopes.size());
    events[number] = events_of(rank, with_transfers, counts);
    item_of_op[number].resize(rank.ops.size());
    return find_channels(rank, static_cast<int>(number), counts);
  });
  uint64_t total = 0;
  for (std::map<uint64_t, Channel>& from_one : found)
    for (auto& [key, added] : from_one) {
      added.begin = total;
      total += std::exchange(added.end, total);
      channels_from_[added.source][key] = static_cast<uint32_t>(channels.size());
      channels.push_back(std::move(added));
    }
  size_t most_items = total;
  for (const Rank& rank : trace.ranks) most_items += rank.collectives.size();
  if (most_items >= ItemId::none) throw Error("patterns cannot be searched in over 4,294,967,294 operations");
  items.reserve(most_items);
  items.resize(total, boost::container::default_init);
  const std::vector<uint8_t> forms = forms_by_site(trace);
  for_each_in_parallel(events.size(), [&](size_t rank) { add_sends(static_cast<int>(rank), forms); });
  add_collectives();
  for_each_in_parallel(events.size(), [&](size_t rank) { add_other_ends(static_cast<int>(rank), forms); });
  for_each_in_parallel(channels.size(), [&](size_t index) {
    if (!channels[index].is_collective())
      count_batches({items.data() + channels[index].begin, channels[index].size()});
  });
  split_lines();
}

[[gnu::flatten]] void EventGraph::add_sends(int source, const std::vector<uint8_t>& forms) {
  const Rank& rank = trace.ranks[source];
  std::vector<Channel*> by_envelope(rank.envelopes.size());
  for (uint32_t step = 0; step < events[source].size(); ++step) {
    const OpId id = events[source][step];
    const Op& op = rank.ops[id];
    const Envelope& sent = rank.envelope(op);
    if (!begins_item(sent)) continue;
    Channel*& to = by_envelope[op.envelope];
    if (to == nullptr)
      to = &channels[channels_from_[source].at(key_of(sent.peer, sent.communicator, is_transfer(sent)))];
    items[to->end] = {step, step, trace.stageless(rank.calls[op.post].site), 1, forms_of(rank, op, forms)};
    if (!to->is_one_sided) item_of_op[sent.peer][op.link] = ItemId(to->end);
    item_of_op[source][id] = ItemId(to->end++);
  }
}

void EventGraph::add_collectives() {
  // Communicators with the same members share a channel, as a Cartesian one and its parent do. Its meetings
  // are in the order in which the lowest rank comes to them.
  std::map<std::vector<int>, std::map<std::pair<Time, uint32_t>, std::vector<OpRef>>> by_members;
  for (const CollectiveSequence& sequence : collective_sequences(trace)) {
    std::vector<int> members(sequence.members.size());
    std::ranges::transform(sequence.members, members.begin(), &CollectiveSequence::Member::rank);
    std::ranges::sort(members);
    if (sequence.length == 0 || members.front() < 0) continue;
    auto& meetings = by_members[members];
    for (const Participation& part : sequence.members.front().parts) {
      std::vector<OpRef> ops;
      for (size_t member = 0; member == ops.size() && member < members.size(); ++member)
        if (const OpRef ref = sequence.at(member, part.instance);
            ref.exists() && is_meeting(trace.ranks[ref.rank], trace.op(ref)))
          ops.push_back(ref);
      if (ops.size() < members.size()) continue;
      std::iter_swap(ops.begin(), std::ranges::min_element(ops, {}, &OpRef::rank));
      const std::pair<Time, uint32_t> arrival(trace.posting_call(ops[0]).enter, ops[0].op);
      meetings.emplace_hint(meetings.end(), arrival, std::move(ops));
    }
  }
  for (const auto& [members, meetings] : by_members) {
    Channel added{.begin = static_cast<uint32_t>(items.size()), .members = members};
    for (const auto& [arrival, ops] : meetings) {
      for (const OpRef ref : ops) item_of_op[ref.rank][ref.op] = ItemId(items.size());
      items.push_back({.line = trace.stageless(trace.posting_call(ops[0]).site), .batch = 1});
    }
    added.end = static_cast<uint32_t>(items.size());
    added.steps.resize(members.size() * meetings.size());
    channels.push_back(std::move(added));
  }
}

/// Notes the steps of a rank's receives and collectives.
[[gnu::flatten]] void EventGraph::add_other_ends(int number, const std::vector<uint8_t>& forms_by_site) {
  const Rank& rank = trace.ranks[number];
  uint64_t last_moment = UINT64_MAX;
  for (uint32_t index = 0, step = 0; index < events[number].size(); ++index) {
    const Op& op = rank.ops[events[number][index]];
    const uint64_t moment = moment_of(rank, op);
    if (std::exchange(last_moment, moment) != moment) step = index;
    const ItemId item = item_of_op[number][op.id];
    if (item.exists() && moment % 2 == 1) {
      items[item].receive_step = step;
      items[item].receive_forms = forms_of(rank, op, forms_by_site);
    } else if (item.exists() && is_meeting(rank, op)) {
      Channel& meetings = channels[index_of(channel_of(item))];
      const size_t row = std::ranges::lower_bound(meetings.members, number) - meetings.members.begin();
      meetings.steps[row * meetings.size() + (item - meetings.begin)] = index;
      if (row == 0) items[item].send_step = index;
    }
  }
}

/// One routine often serves several exchanges, each with its tag. Many tags are a counter, and tell nothing.
void EventGraph::split_lines() {
  constexpr uint32_t looked_at = 256;
  constexpr size_t most_tags = 8;
  for (SiteId site(0); site < trace.sites.size(); ++site) sites.push_back(site);
  std::vector<std::map<int32_t, uint32_t>> lines_by_tag(sites.size());
  for (const Channel& channel : channels) {
    if (channel.is_collective() || channel.tags.low == channel.tags.high) continue;
    std::map<uint32_t, std::map<int32_t, int>> uses;  // by site and tag
    for (uint32_t item = channel.begin; item < channel.begin + std::min(channel.size(), looked_at); ++item)
      ++uses[items[item].line][envelope(channel, item).tag];
    for (auto& [site, tags] : uses) {
      std::erase_if(tags, [](const auto& use) { return use.second < 3; });
      if (tags.size() < 2 || tags.size() > most_tags) continue;
      for (const auto& [tag, count] : tags)
        if (lines_by_tag[site].emplace(tag, sites.size()).second) sites.emplace_back(site);
    }
  }
  if (sites.size() == lines_by_tag.size()) return;
  for_each_in_parallel(channels.size(), [&](size_t index) {
    for (uint32_t item = channels[index].begin; item < channels[index].end; ++item) {
      const auto& lines = lines_by_tag[items[item].line];
      const auto own = lines.empty() ? lines.end() : lines.find(envelope(channels[index], item).tag);
      if (own != lines.end()) items[item].line = own->second;
    }
  });
}

const Channel* EventGraph::channel(int source, int destination, CommId communicator,
                                   bool is_one_sided) const {
  const auto found = channels_from_[source].find(key_of(destination, communicator, is_one_sided));
  return found == channels_from_[source].end() ? nullptr : &channels[found->second];
}

const Channel* EventGraph::collectives_of(const std::vector<int>& sorted_ranks) const {
  const auto found = std::ranges::lower_bound(channels, sorted_ranks, {}, &Channel::members);
  return found != channels.end() && found->members == sorted_ranks ? &*found : nullptr;
}

std::span<const Channel> EventGraph::channels_from(int source, CommId communicator) const {
  using Key = std::pair<unsigned, uint32_t>;
  return std::ranges::equal_range(channels, Key(source, communicator), {},
                                  [](const Channel& one) { return Key(one.source, one.communicator); });
}

}  // namespace rankscope::patterns
