#include "trace/link/channels.hpp"

#include <map>
#include <numeric>

#include "trace/model/rank_builder.hpp"

namespace rankscope {
namespace {

std::optional<Channel> channel_of(const Envelope& envelope) {
  if (envelope.is(Envelope::no_effect) || !envelope.communicator.exists()) return std::nullopt;
  if (is_collective(envelope.kind)) return Channel{Channel::Role::collective, envelope.communicator};
  // A receive that still has a wildcard never completed, so nobody knows what it took.
  if (envelope.peer < 0 || envelope.tag == format::any_tag) return std::nullopt;
  if (envelope.kind == OpKind::epoch_begin) {  // a start is matched with a post as a send is with a receive
    const auto kind = static_cast<EpochKind>(envelope.tag);
    if (kind != EpochKind::access && kind != EpochKind::exposure) return std::nullopt;
    return Channel{kind == EpochKind::access ? Channel::Role::send : Channel::Role::receive,
                   envelope.communicator, envelope.peer, 0, Channel::epochs};
  }
  const bool sends = envelope.kind == OpKind::send;
  if (!sends && envelope.kind != OpKind::receive && envelope.kind != OpKind::probe) return std::nullopt;
  return Channel{sends ? Channel::Role::send : Channel::Role::receive, envelope.communicator, envelope.peer,
                 envelope.tag, static_cast<uint16_t>(envelope.flags & Envelope::partitioned)};
}

}  // namespace

Channels::Channels(Rank& rank, std::span<const Skipped> skipped) {
  std::vector<std::pair<Channel, uint32_t>> sorted;
  for (size_t id = 0; id < rank.envelopes.size(); ++id)
    if (const auto channel = channel_of(rank.envelopes[id])) sorted.emplace_back(*channel, id);
  std::ranges::sort(sorted);
  constexpr uint32_t none = UINT32_MAX;
  std::vector<uint32_t> index_of(rank.envelopes.size(), none);
  for (const auto& [channel, envelope] : sorted) {
    if (channels_.empty() || channels_.back() != channel) channels_.push_back(channel);
    index_of[envelope] = channels_.size() - 1;
  }

  starts_.resize(channels_.size() + 1);
  for (const Op& op : rank.ops)
    if (const uint32_t index = index_of[op.envelope]; index != none) ++starts_[index + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  ops_.resize(starts_.back());
  std::vector<uint32_t> next(starts_.begin(), starts_.end());
  for (const Op& op : rank.ops)
    if (const uint32_t index = index_of[op.envelope]; index != none) ops_[next[index]++] = op.id;
  if (rank.threads.size() > 1) merge_threads(rank);
  find_places(rank, skipped);
}

void Channels::merge_threads(Rank& rank) {
  const auto call_of = [&](OpId op) { return rank.calls[rank.ops[op].post]; };
  const auto thread_of = [&](OpId op) { return rank.thread_of(rank.ops[op].post); };
  EnvelopeSet envelopes(rank.envelopes);
  const auto mark = [&](OpId op) {
    Envelope envelope = rank.envelope(rank.ops[op]);
    if (envelope.is(Envelope::ambiguous)) return;
    envelope.flags |= Envelope::ambiguous;
    rank.ops.set_envelope(op, envelopes.intern(envelope));
    ++ambiguous_;
  };
  for (size_t index = 0; index < channels_.size(); ++index) {
    const std::span ops = ops_at(index);
    if (ops.empty() || thread_of(ops.front()) == thread_of(ops.back())) continue;
    std::ranges::stable_sort(ops, {}, [&](OpId op) { return call_of(op).enter; });
    if (channels_[index].role == Channel::Role::collective) continue;
    OpId last_to_leave;
    for (const OpId op : ops) {
      if (rank.envelope(rank.ops[op]).kind == OpKind::probe) continue;
      const bool overlaps = last_to_leave.exists() && call_of(op).enter < call_of(last_to_leave).leave;
      if (overlaps && thread_of(op) != thread_of(last_to_leave)) {
        mark(last_to_leave);
        mark(op);
      }
      if (!overlaps || call_of(op).leave > call_of(last_to_leave).leave) last_to_leave = op;
    }
  }
}

void Channels::find_places(const Rank& rank, std::span<const Skipped> skipped) {
  std::map<Channel, std::multimap<Time, int64_t>> irregular;  // with their gaps
  for (const Skipped& gap : skipped)
    if (const auto channel = channel_of(gap.channel)) irregular[*channel].emplace(gap.time, gap.count);
  for (const Envelope& envelope : rank.envelopes)
    if (const auto channel = channel_of(envelope); channel && envelope.kind == OpKind::probe)
      irregular[*channel];
  if (irregular.empty()) return;
  for (size_t index = 0; index < channels_.size(); ++index) {
    place_starts_.push_back(places_.size());
    const auto gaps = irregular.find(channels_[index]);
    if (gaps == irregular.end()) continue;
    auto gap = gaps->second.begin();
    uint64_t number = 0;
    for (const OpId id : ops_at(index)) {
      const Op& op = rank.ops[id];
      for (; gap != gaps->second.end() && gap->first <= rank.calls[op.post].enter; ++gap)
        number += gap->second;
      places_.push_back({static_cast<int64_t>(number), rank.envelope(op).kind == OpKind::probe});
      number += places_.back().only_looks ? 0 : 1;
    }
  }
  place_starts_.push_back(places_.size());
}

ChannelEnd Channels::end_of(const Channel& channel) const {
  const size_t index = std::ranges::lower_bound(channels_, channel) - channels_.begin();
  if (index == channels_.size() || channels_[index] != channel) return {};
  ChannelEnd end{{ops_.begin() + starts_[index], ops_.begin() + starts_[index + 1]}};
  if (!places_.empty())
    end.places = {places_.begin() + place_starts_[index], places_.begin() + place_starts_[index + 1]};
  return end;
}

}  // namespace rankscope
