#include <set>

#include "engine/waits/unmet.hpp"

namespace rankscope {
namespace {

using Node = WaitGraph::Node;
using Needs = WaitGraph::Needs;

/// No MPI sends a message of this size before its receive is posted.
constexpr int64_t never_buffered = 1 << 20;

/// Receiver, communicator, source, tag, and the number of a partitioned message.
using Pattern = std::tuple<int, uint32_t, int, int, int>;

Pattern pattern_of(int receiver, const Envelope& receive) {
  return {receiver, receive.communicator, receive.peer, receive.tag, receive.flags & Envelope::partitioned};
}

std::array<Pattern, 4> patterns_that_accept(int sender, const Envelope& send) {
  const int number = send.flags & Envelope::partitioned;
  return {{{send.peer, send.communicator, sender, send.tag, number},
           {send.peer, send.communicator, sender, format::any_tag, number},
           {send.peer, send.communicator, format::any_source, send.tag, number},
           {send.peer, send.communicator, format::any_source, format::any_tag, number}}};
}

/// What all members of a collective must agree on.
auto signature(const Trace& trace, OpRef ref) {
  const Envelope& envelope = trace.ranks[ref.rank].envelope(trace.op(ref));
  std::string_view name = trace.function_of(trace.posting_call(ref).site).name;
  if (name.ends_with("_c")) name.remove_suffix(2);
  const bool inter = trace.communicators[envelope.communicator].is_inter();
  const bool same_size = !inter && (name.ends_with("educe") || name.ends_with("cast"));
  return std::tuple(name, inter ? 0 : envelope.peer,
                    same_size ? std::max(envelope.bytes, envelope.received) : 0);
}

std::optional<Mismatch> first_mismatch(const Trace& trace, const CollectiveSequence& sequence) {
  for (size_t instance = 0; instance < sequence.length; ++instance) {
    std::map<decltype(signature(trace, {})), std::vector<OpRef>> camps;
    for (size_t member = 0; member < sequence.members.size(); ++member)
      if (const OpRef op = sequence.at(member, instance); op.exists())
        camps[signature(trace, op)].push_back(op);
    if (camps.size() < 2) continue;
    Mismatch mismatch{sequence.communicator, instance};
    for (auto& [agreed, ops] : camps) {
      std::ranges::sort(ops, {}, &OpRef::rank);
      mismatch.camps.push_back(std::move(ops));
    }
    std::ranges::stable_sort(mismatch.camps, std::greater(), &std::vector<OpRef>::size);
    return mismatch;
  }
  return std::nullopt;
}

class UnmetOperations {
 public:
  explicit UnmetOperations(Standstill& standstill)
      : all_(standstill), trace_(standstill.trace), graph_(standstill.graph), free_(standstill.free) {
    all_.unreceived.resize(trace_.ranks.size());
    for (int rank = 0; rank < std::ssize(trace_.ranks); ++rank) add_loose_ends(rank);
  }

  void operator()(size_t index, Unmet& unmet) {
    const Position& position = all_.positions[index];
    if (all_.is_in(position, FunctionClass::finalize)) return unmet.certain.push_back(finalize_node());
    const Rank& rank = trace_.ranks[position.rank];
    const std::string& name = trace_.function_of(rank.calls[position.call].site).name;
    unmet.any_will_do = position.state == Position::State::polling
                            ? !name.ends_with("all")
                            : name.ends_with("any") || name.ends_with("some");
    for (const OpId id : position.awaited) {
      const Op& op = rank.ops[id];
      if (rank.envelope(op).kind >= OpKind::epoch_begin) continue;
      const Node need = need_of(position.rank, op);
      if (need != free_ || unmet.any_will_do)
        (unmet.any_will_do || may_be_done(rank.envelope(op)) ? unmet.perhaps : unmet.certain).push_back(need);
    }
  }

 private:
  static bool may_be_done(const Envelope& envelope) {
    if (envelope.kind == OpKind::send)
      return envelope.is(Envelope::buffered) ||
             (!envelope.is(Envelope::synchronous) && envelope.bytes < never_buffered);
    return is_collective(envelope.kind) && envelope.kind != OpKind::barrier && envelope.received == 0;
  }

  void add_loose_ends(int number) {
    const Rank& rank = trace_.ranks[number];
    for (OpId id(0); id < rank.ops.size(); ++id) {
      const Op& op = rank.ops[id];
      const Envelope& envelope = rank.envelope(op);
      if (op.link.exists() || envelope.is(Envelope::no_effect)) continue;
      if (envelope.kind == OpKind::send && envelope.peer >= 0) {
        all_.unreceived[envelope.peer].push_back({number, id});
        for (const Pattern& pattern : patterns_that_accept(number, envelope)) on_offer_.insert(pattern);
      }
      if (envelope.kind == OpKind::receive && !rank.is_complete(op))
        wanted_.insert(pattern_of(number, envelope));
    }
  }

  template <class Make>
  Node shared(std::tuple<char, uint32_t, size_t> key, const Make& make) {
    const auto known = shared_.find(key);
    return known != shared_.end() ? known->second : shared_[key] = make();
  }

  Node rank_node(int rank) const { return rank >= 0 ? rank : free_; }

  Node finalize_node() {
    return shared({'f', 0, 0}, [&] {
      std::vector<bool> arrived(trace_.ranks.size());
      for (const Position& position : all_.positions)
        if (all_.is_in(position, FunctionClass::finalize) ||
            trace_.ranks[position.rank].ending == Ending::finished)
          arrived[position.rank] = true;
      std::vector<Node> others;
      for (Node rank = 0; rank < arrived.size(); ++rank)
        if (!arrived[rank]) others.push_back(rank);
      return graph_.add(Needs::all, others);
    });
  }

  Node any_member(CommId id, int asker) {
    const Communicator& communicator = trace_.communicators[id];
    const auto& first = trace_.groups[communicator.group];
    const bool use_other =
        communicator.is_inter() &&
        members_.try_emplace(communicator.group, first.begin(), first.end()).first->second.contains(asker);
    const uint32_t group = use_other ? communicator.other_group : communicator.group;
    return shared({'w', group, 0}, [&] {
      std::vector<Node> members;
      for (const int rank : trace_.groups[group]) members.push_back(rank_node(rank));
      return graph_.add(Needs::any, members);
    });
  }

  Node receive_need(int number, const Envelope& envelope) {
    if (on_offer_.contains(pattern_of(number, envelope))) return free_;
    return envelope.peer == format::any_source ? any_member(envelope.communicator, number)
                                               : rank_node(envelope.peer);
  }

  Node send_need(int number, const Envelope& envelope) const {
    if (envelope.peer < 0) return free_;
    const bool is_expected =
        std::ranges::any_of(patterns_that_accept(number, envelope),
                            [&](const Pattern& pattern) { return wanted_.contains(pattern); });
    return is_expected ? free_ : envelope.peer;
  }

  Node mismatch_need(int number, const Mismatch& mismatch) {
    const auto& largest = mismatch.camps.front();
    const bool in_largest = std::ranges::binary_search(largest, number, {}, &OpRef::rank);
    return shared({'m', mismatch.communicator, in_largest ? 1 : 0}, [&] {
      std::vector<Node> others;
      for (const auto& camp : mismatch.camps)
        if ((&camp == &largest) != in_largest)
          for (const OpRef op : camp) others.push_back(op.rank);
      return graph_.add(Needs::all, others);
    });
  }

  Node collective_need(int number, const Op& op) {
    const Rank& rank = trace_.ranks[number];
    const Envelope& envelope = rank.envelope(op);
    if (!op.link.exists()) return free_;
    const CollectiveSequence& sequence = all_.sequences[envelope.communicator];
    const size_t instance = rank.collectives[op.link].instance;
    if (examined_.insert(envelope.communicator).second && !trace_.has_gaps)
      if (auto mismatch = first_mismatch(trace_, sequence))
        all_.mismatches[envelope.communicator] = std::move(*mismatch);
    if (const auto found = all_.mismatches.find(envelope.communicator);
        found != all_.mismatches.end() && found->second.instance == instance)
      return mismatch_need(number, found->second);
    return shared({'c', envelope.communicator, instance}, [&] {
      std::vector<Node> missing;
      for (size_t member = 0; member < sequence.members.size(); ++member)
        if (!sequence.at(member, instance).exists())
          missing.push_back(rank_node(sequence.members[member].rank));
      if (missing.empty()) return free_;
      if (envelope.kind == OpKind::one_to_all &&
          std::ranges::find(missing, rank_node(envelope.peer)) != missing.end())
        return rank_node(envelope.peer);
      // In a tree, a member waits only for some of the others, and the trace does not say which.
      const bool needs_all = envelope.kind == OpKind::barrier || envelope.kind == OpKind::all_to_all;
      return graph_.add(needs_all ? Needs::all : Needs::any, missing);
    });
  }

  Node need_of(int number, const Op& op) {
    const Rank& rank = trace_.ranks[number];
    const Envelope& envelope = rank.envelope(op);
    if (!envelope.communicator.exists()) return free_;
    if (is_collective(envelope.kind)) return collective_need(number, op);
    if (envelope.is(Envelope::partitioned))
      if (const OpRef send = envelope.kind == OpKind::send ? OpRef{number, op.id} : Trace::partner(rank, op);
          send.exists() && is_unmarked(trace_, send))
        return send.rank;
    if (op.link.exists()) return free_;
    if (envelope.kind == OpKind::send) return send_need(number, envelope);
    return envelope.kind == OpKind::receive || envelope.kind == OpKind::probe ? receive_need(number, envelope)
                                                                              : free_;
  }

  Standstill& all_;
  const Trace& trace_;
  WaitGraph& graph_;
  Node free_;
  std::set<Pattern> on_offer_;                 ///< what an unreceived send would satisfy
  std::set<Pattern> wanted_;                   ///< by receives that are still open
  std::map<uint32_t, std::set<int>> members_;  ///< by group
  std::map<std::tuple<char, uint32_t, size_t>, Node> shared_;
  std::set<uint32_t> examined_;
};

}  // namespace

FindUnmet unmet_operations(Standstill& standstill) { return UnmetOperations(standstill); }

bool accepts(const Envelope& receive, int sender, const Envelope& send) {
  return receive.communicator == send.communicator &&
         ((receive.flags ^ send.flags) & Envelope::partitioned) == 0 &&
         (receive.peer == sender || receive.peer == format::any_source) &&
         (receive.tag == send.tag || receive.tag == format::any_tag);
}

bool is_unmarked(const Trace& trace, OpRef send) {
  const Rank& rank = trace.ranks[send.rank];
  return rank.envelope(rank.ops[send.op]).is(Envelope::partitioned) &&
         !std::ranges::binary_search(rank.readiness, send.op, std::less(), &Readiness::op);
}

}  // namespace rankscope
