#include "features/patterns/event_graph.hpp"

#include <queue>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope::patterns {
namespace {

bool begins_item(const Envelope& envelope) { return envelope.kind == OpKind::send || envelope.is_transfer(); }

bool is_meeting(const Rank& rank, const Op& op) {
  const OpKind kind = rank.envelope(op).kind;
  return op.link.exists() && is_collective(kind) && kind != OpKind::other_collective;
}

/// What the name of a function says about the form of its operations.
uint8_t form_of(const Function& function) {
  const std::string name = lower_case(function.name);
  return name.starts_with("mpi_start")                     ? form::persistent
         : name.find("sendrecv") != std::string::npos      ? form::sendrecv
         : name.ends_with("any") || name.ends_with("some") ? form::wildcard
                                                           : 0;
}

void widen(Range& range, int64_t value) { range = {std::min(range.low, value), std::max(range.high, value)}; }

/// Each has its number of messages in `end`.
auto find_channels(const Rank& rank, int source, const std::vector<uint32_t>& counts) {
  std::map<std::tuple<CommId, int, bool>, Channel> found;
  for (size_t id = 0; id < counts.size(); ++id) {
    const Envelope& e = rank.envelopes[id];
    if (counts[id] == 0 || !begins_item(e)) continue;
    Channel& channel = found[{e.communicator, e.peer, e.is_transfer()}];
    const int64_t bytes = e.bytes > 0 ? e.bytes : e.received;
    if (channel.end == 0)
      channel = {source, e.peer, e.communicator, 0, 0, {e.tag, e.tag}, {bytes, bytes}, e.is_transfer()};
    channel.end += counts[id];
    widen(channel.tags, e.tag);
    widen(channel.bytes, bytes);
  }
  return found;
}

}  // namespace

/// Operations are in the order of their posting, so only receives have to be held back, unless there are
/// several threads. Counts the events of each envelope.
template <class Ids>
[[gnu::flatten]] std::vector<uint32_t> EventGraph::add_events(int number, const Ids& ids,
                                                              bool with_transfers) {
  const Rank& rank = trace.ranks[number];
  const bool has_threads = rank.threads.size() > 1;
  std::vector<uint32_t> counts(rank.envelopes.size());
  NarrowColumn events;
  events.reserve(ids.size());
  marks_[number].resize(rank.ops.size(), boost::container::default_init);
  uint32_t* const marks = marks_[number].data();
  // When it happens, its operation, and the call that completes a receive. With one thread, that is the time.
  using Event = std::tuple<Time, uint32_t, CallId>;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> held;
  auto add = [&, last = CallId(), step = uint32_t{0}](const Event& event) mutable {
    const auto [moment, op, completion] = event;
    if (std::exchange(last, completion) != completion || !completion.exists()) step = events.size();
    marks[op] = ~step;
    events.push_back(packing::near(events.size(), op));
  };
  for (const uint32_t id : ids) {
    const Op& op = rank.ops[id];
    const Envelope& envelope = rank.envelope(op);
    marks[id] = ItemId::none;
    if (!(op.link.exists() && envelope.is_message()) && !is_meeting(rank, op) &&
        !(with_transfers && envelope.is_transfer()))
      continue;
    ++counts[op.envelope];
    for (; !has_threads && !held.empty() && std::get<0>(held.top()) < op.post; held.pop()) add(held.top());
    if (const CallId done = op.done.exists() ? op.done : op.post; envelope.kind == OpKind::receive)
      held.emplace(has_threads ? rank.calls[done].leave : Time{done}, id, done);
    else if (has_threads)
      held.emplace(rank.calls[op.post].enter, id, CallId());
    else
      add({0, id, CallId()});
  }
  for (; !held.empty(); held.pop()) add(held.top());
  events_[number] = std::move(events);
  return counts;
}

EventGraph::EventGraph(const Trace& traced, bool with_transfers, const Excerpt& excerpt)
    : trace(traced), events_(trace.ranks.size()), marks_(events_.size()) {
  auto found = map_in_parallel(events_.size(), [&](int number) {
    const auto all = std::views::iota(uint32_t{0}, static_cast<uint32_t>(trace.ranks[number].ops.size()));
    return find_channels(trace.ranks[number], number,
                         excerpt.empty() ? add_events(number, all, with_transfers)
                                         : add_events(number, excerpt[number], with_transfers));
  });
  uint64_t total = 0;
  for (auto& from_one : found)
    for (auto& [key, added] : from_one) {
      added.begin = total;
      total += std::exchange(added.end, total);
      channels.push_back(std::move(added));
    }
  size_t most_items = total;
  for (const Rank& rank : trace.ranks) most_items += rank.collectives.size();
  if (most_items > INT32_MAX) throw Error("patterns cannot be searched in over 2,147,483,647 messages");
  items.reserve(most_items);
  items.resize(total, boost::container::default_init);
  for_each_in_parallel(events_.size(), [&](int rank) { add_sends(rank); });
  if (excerpt.empty()) add_collectives();
  split_lines();
  for (const Site& site : trace.sites) forms_.push_back(form_of(trace.functions[site.function]));
}

[[gnu::flatten]] void EventGraph::add_sends(int source) {
  const Rank& rank = trace.ranks[source];
  std::vector<Channel*> by_envelope(rank.envelopes.size());
  for (const OpId id : events_of(source)) {
    const Op& op = rank.ops[id];
    const Envelope& sent = rank.envelope(op);
    if (!begins_item(sent)) continue;
    Channel*& to = by_envelope[op.envelope];
    if (to == nullptr)
      to = &channels[index_of(*channel(source, sent.peer, sent.communicator, sent.is_transfer()))];
    const uint32_t item = to->end++, step = mark({source, id}, item);
    items[item] = {step, to->is_one_sided ? step : mark({sent.peer, op.link}, item),
                   trace.stageless(rank.calls[op.post].site)};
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
      std::ranges::sort(ops, {}, &OpRef::rank);
      const std::pair<Time, uint32_t> arrival(trace.posting_call(ops[0]).enter, ops[0].op);
      meetings.emplace_hint(meetings.end(), arrival, std::move(ops));
    }
  }
  for (const auto& [members, meetings] : by_members) {
    Channel added{.begin = static_cast<uint32_t>(items.size()), .members = members};
    added.end = added.begin + meetings.size();
    added.steps.resize(members.size() * meetings.size());
    for (const auto& [arrival, ops] : meetings) {
      const size_t nth = items.size() - added.begin;
      for (size_t row = 0; row < ops.size(); ++row)
        added.steps[row * meetings.size() + nth] = mark(ops[row], items.size());
      items.push_back({added.steps[nth], 0, trace.stageless(trace.posting_call(ops[0]).site)});
    }
    channels.push_back(std::move(added));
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

uint8_t EventGraph::forms_of(OpRef ref) const {
  const Rank& rank = trace.ranks[ref.rank];
  const Op& op = rank.ops[ref.op];
  const Envelope& envelope = rank.envelope(op);
  if (envelope.is_transfer()) return envelope.bytes == 0 && envelope.received > 0 ? form::get : form::put;
  uint8_t bits = forms_[rank.calls[op.post].site];
  bits |= envelope.is(Envelope::nonblocking) ? form::nonblocking : form::blocking;
  if (envelope.is(Envelope::synchronous)) bits |= form::synchronous;
  if (envelope.kind != OpKind::receive) return bits;
  const Envelope& before = rank.envelope(rank.ops[op.id > 0 ? op.id - 1 : 0]);
  const Envelope& asked = before.kind == OpKind::probe && before.peer == envelope.peer ? before : envelope;
  if (envelope.is(Envelope::posted_any_source) || asked.is(Envelope::posted_any_source))
    bits |= form::wildcard;
  return op.done.exists() ? bits | (forms_[rank.calls[op.done].site] & form::wildcard) : bits;
}

const Channel* EventGraph::channel(int source, int destination, CommId communicator,
                                   bool is_one_sided) const {
  const auto found = std::ranges::equal_range(
      channels_from(source, communicator), std::pair(destination, is_one_sided), {},
      [](const Channel& one) { return std::pair(one.destination, one.is_one_sided); });
  return found.empty() ? nullptr : &found.front();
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
