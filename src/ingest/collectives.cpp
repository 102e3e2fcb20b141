#include "ingest/collectives.hpp"

#include "base/parallel.hpp"

namespace rankscope {
namespace {

/// The last of some operations to begin; nothing once one of them is missing.
class Latest {
 public:
  explicit Latest(const Trace& trace) : trace_(&trace) {}

  void add(OpRef op) {
    whole_ = whole_ && op.exists();
    if (!whole_) return;
    const Time enter = trace_->posting_call(op).enter;
    if (latest_.exists() && enter <= enter_) return;
    latest_ = op;
    enter_ = enter;
  }

  OpRef get() const { return whole_ ? latest_ : OpRef{}; }

 private:
  const Trace* trace_;
  OpRef latest_;
  Time enter_ = 0;
  bool whole_ = true;
};

class Instance {
 public:
  Instance(Trace& trace, const CollectiveSequence& sequence, size_t number)
      : trace_(trace), sequence_(sequence), number_(number) {}

  void find_blockers() {
    const auto kind = agreed_kind();
    if (kind == OpKind::barrier || kind == OpKind::all_to_all)
      wait_for_all();
    else if (kind == OpKind::one_to_all)
      wait_for_root();
    else if (kind == OpKind::all_to_one)
      root_waits();
    else if (kind == OpKind::scan)
      wait_for_lower_ranks();
    else if (kind == OpKind::neighbourhood)
      wait_for_neighbours();
  }

 private:
  size_t size() const { return sequence_.members.size(); }
  OpRef at(size_t member) const { return sequence_.at(member, number_); }
  const Envelope& envelope(OpRef op) const { return trace_.ranks[op.rank].envelope(trace_.op(op)); }

  void set(size_t member, OpRef blocker) {
    if (const OpRef op = at(member); op.exists())
      trace_.ranks[op.rank].collectives[trace_.op(op).link].blocker = blocker;
  }

  /// Nothing if the members called different collectives.
  OpKind agreed_kind() const {
    OpKind kind = OpKind::none;
    for (size_t member = 0; member < size(); ++member) {
      if (!at(member).exists()) continue;
      if (kind != OpKind::none && envelope(at(member)).kind != kind) return OpKind::none;
      kind = envelope(at(member)).kind;
    }
    return kind;
  }

  /// On an intercommunicator a member's partners are the other group.
  OpRef last_partner(size_t member, bool skip_self) const {
    const size_t split = sequence_.first_group_size;
    const bool in_first = member < split;
    Latest latest(trace_);
    for (size_t other = in_first && split < size() ? split : 0; other < (in_first ? size() : split); ++other)
      if (other != member || !skip_self) latest.add(at(other));
    return latest.get();
  }

  std::optional<size_t> root() const {
    for (size_t member = 0; member < size(); ++member)
      if (const OpRef op = at(member); op.exists() && envelope(op).peer == op.rank) return member;
    return std::nullopt;
  }

  void wait_for_all() {
    OpRef last;
    for (size_t member = 0; member < size(); ++member) {
      if (member == 0 || member == sequence_.first_group_size) last = last_partner(member, false);
      set(member, last);
    }
  }

  void wait_for_root() {
    const auto source = root();
    for (size_t member = 0; source && member < size(); ++member)
      if (member != *source && at(member).exists() && envelope(at(member)).peer == at(*source).rank)
        set(member, at(*source));
  }

  void root_waits() {
    if (const auto target = root()) set(*target, last_partner(*target, true));
  }

  void wait_for_lower_ranks() {
    Latest latest(trace_);
    for (size_t member = 0; member < size(); ++member) {
      set(member, latest.get());
      latest.add(at(member));
    }
  }

  void wait_for_neighbours() {
    std::vector<OpRef> by_rank;
    for (size_t member = 0; member < size(); ++member)
      if (at(member).exists()) by_rank.push_back(at(member));
    std::ranges::sort(by_rank, {}, &OpRef::rank);
    for (size_t member = 0; member < size(); ++member) {
      if (!at(member).exists()) continue;
      Latest latest(trace_);
      for (const int source : trace_.ranks[at(member).rank].sources_on(sequence_.communicator)) {
        const auto found = std::ranges::lower_bound(by_rank, source, {}, &OpRef::rank);
        latest.add(found != by_rank.end() && found->rank == source ? *found : OpRef{});
      }
      set(member, latest.get());
    }
  }

  Trace& trace_;
  const CollectiveSequence& sequence_;
  size_t number_;
};

/// After pauses: the places on each communicator that any rank has recorded, sorted. Only these count as
/// instances, so that their numbers stay small.
using Places = std::map<uint32_t, std::vector<int64_t>>;

Places places_after_pauses(const Trace& trace, const std::vector<Channels>& channels) {
  Places all;
  const auto for_each_collective = [&](const auto& visit) {
    for (size_t rank = 0; rank < channels.size(); ++rank)
      for (const Channel& channel : channels[rank].all())
        if (channel.role == Channel::Role::collective)
          visit(rank, channel, channels[rank].places_in(trace.ranks[rank], channel));
  };
  for_each_collective([&](size_t, const Channel& channel, const std::vector<int64_t>& places) {
    if (!places.empty()) std::ranges::copy(places, std::back_inserter(all[channel.communicator]));
  });
  if (all.empty()) return all;
  for_each_collective([&](size_t rank, const Channel& channel, const std::vector<int64_t>& places) {
    if (!places.empty() || !all.contains(channel.communicator)) return;
    for (int64_t place = 0; place < std::ssize(channels[rank].ops_of(channel)); ++place)
      all[channel.communicator].push_back(place);
  });
  for (auto& [communicator, places] : all) {
    std::ranges::sort(places);
    places.erase(std::ranges::unique(places).begin(), places.end());
  }
  return all;
}

void number_collectives(Rank& rank, const Channels& channels, const Places& all) {
  for (const Channel& channel : channels.all()) {
    if (channel.role != Channel::Role::collective) continue;
    const auto recorded = all.find(channel.communicator);
    const std::vector<int64_t> places = channels.places_in(rank, channel);
    int64_t index = 0;
    for (const OpId op : channels.ops_of(channel)) {
      int64_t instance = places.empty() ? index : places[index];
      if (recorded != all.end())
        instance = std::ranges::lower_bound(recorded->second, instance) - recorded->second.begin();
      rank.ops[op].link = OpId(rank.collectives.size());
      rank.collectives.push_back({op, static_cast<uint32_t>(instance)});
      ++index;
    }
  }
}

}  // namespace

std::vector<CollectiveSequence> group_collectives(Trace& trace, const std::vector<Channels>& channels) {
  const Places places = places_after_pauses(trace, channels);
  for_each_in_parallel(trace.ranks.size(),
                       [&](size_t rank) { number_collectives(trace.ranks[rank], channels[rank], places); });
  return collective_sequences(trace);
}

void find_blockers(Trace& trace, const std::vector<CollectiveSequence>& sequences) {
  constexpr size_t block = 64;
  for_each_in_parallel(sequences.size(), [&](size_t index) {
    const CollectiveSequence& sequence = sequences[index];
    for_each_in_parallel((sequence.length + block - 1) / block, [&](size_t part) {
      for (size_t number = part * block; number < std::min(sequence.length, (part + 1) * block); ++number)
        Instance(trace, sequence, number).find_blockers();
    });
  });
}

bool synchronises(const Trace& trace, const Rank& rank, const Op& op) {
  const Envelope& envelope = rank.envelope(op);
  if (envelope.kind != OpKind::barrier && envelope.kind != OpKind::all_to_all) return false;
  if (!op.link.exists() || trace.communicators[envelope.communicator].is_inter()) return false;
  const Function& function = trace.function_of(rank.calls[op.post].site);
  if (function.kind != FunctionClass::collective) return false;  // a fence need not wait
  // With a count for each peer, some pairs may exchange nothing.
  std::string_view name = function.name;
  if (name.ends_with("_c")) name.remove_suffix(2);
  const bool per_peer = name.ends_with('v') || name.ends_with('w') || name.ends_with("scatter");
  return envelope.kind == OpKind::barrier || (!per_peer && envelope.bytes > 0);
}

}  // namespace rankscope
