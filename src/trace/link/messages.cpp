#include "trace/link/messages.hpp"

#include <map>

#include "base/sharing.hpp"
#include "trace/model/matched_probes.hpp"

namespace rankscope {
namespace {

/// Calls `link(send, receive, only_looks)` for each pair.
template <class Link>
void match_channel(const ChannelEnd& sender, const ChannelEnd& receiver, const Link& link) {
  size_t send = 0;
  for (size_t index = 0; index < receiver.ops.size(); ++index) {
    const ChannelPlace place = receiver.place(index);
    while (send < sender.ops.size() && sender.place(send).number < place.number) ++send;
    if (send == sender.ops.size()) return;
    if (sender.place(send).number != place.number) continue;
    link(sender.ops[send], receiver.ops[index], place.only_looks);
    send += place.only_looks ? 0 : 1;
  }
}

/// Each rank links its own operations, so that no other has to write to it.
void link_messages(Ops& ops, int32_t number, const std::vector<Channels>& channels) {
  using Role = Channel::Role;
  for (const Channel& channel : channels[number].all()) {
    if (channel.role == Role::collective) continue;
    const bool sends = channel.role == Role::send;
    const ChannelEnd own = channels[number].end_of(channel);
    const ChannelEnd other = channels[channel.peer].end_of(
        {sends ? Role::receive : Role::send, channel.communicator, number, channel.tag, channel.variety});
    if (sends)
      match_channel(own, other, [&](OpId send, OpId receive, bool only_looks) {
        if (!only_looks) ops.set_link(send, receive);
      });
    else
      match_channel(other, own, [&](OpId send, OpId receive, bool) { ops.set_link(receive, send); });
  }
}

bool is_failed_probe(const Envelope& envelope) {
  return envelope.kind == OpKind::probe && envelope.is(Envelope::no_effect);
}

/// Probes that found nothing were waiting for the next message that their thread saw and that fits them.
void link_failed_probes(Rank& rank) {
  if (std::ranges::none_of(rank.envelopes, is_failed_probe)) return;
  for (const Thread& thread : rank.threads) {
    std::map<std::tuple<uint32_t, int32_t, int32_t>, std::vector<CallId>> waiting;
    for (OpId id = thread.first_op; id < thread.end_op; ++id) {
      const Op& op = rank.ops[id];
      const Envelope& envelope = rank.envelope(op);
      if (is_failed_probe(envelope))
        waiting[{envelope.communicator, envelope.peer, envelope.tag}].push_back(op.post);
      if (waiting.empty() || !op.link.exists() ||
          (envelope.kind != OpKind::probe && envelope.kind != OpKind::receive))
        continue;
      for (const int32_t peer : {envelope.peer, int32_t{format::any_source}})
        for (const int32_t tag : {envelope.tag, int32_t{format::any_tag}})
          if (auto runs = waiting.extract({envelope.communicator, peer, tag}))
            for (const CallId run : runs.mapped()) rank.awaits.push_back({run, id});
    }
  }
  std::ranges::stable_sort(rank.awaits, std::less(), &Await::call);
}

}  // namespace

void match_messages(Trace& trace, const std::vector<Channels>& channels) {
  for_own_share(trace.ranks.size(), [&](size_t rank) {
    link_messages(trace.ranks[rank].ops, static_cast<int32_t>(rank), channels);
    link_failed_probes(trace.ranks[rank]);
  });
}

void add_matched_receives(Trace& trace) {
  if (std::ranges::none_of(trace.functions, takes_matched)) return;
  for_own_share(trace.ranks.size(), [&](size_t number) {
    Rank& rank = trace.ranks[number];
    for (const Op& send : rank.ops) {
      if (rank.envelope(send).kind != OpKind::send || !send.done.exists()) continue;
      const OpRef partner = Trace::partner(rank, send);
      if (!partner.exists()) continue;
      const Rank& receiver = trace.ranks[partner.rank];
      const CallId taker = taking_call(trace, receiver, trace.op(partner));
      if (!taker.exists()) continue;
      const Call taking = receiver.calls[taker];
      const Call sending = rank.calls[send.done];
      if (sending.enter < taking.enter && taking.enter < sending.leave)
        rank.dependencies.push_back({send.done, WaitKind::late_receiver, {partner.rank, taker}});
    }
    std::ranges::stable_sort(rank.dependencies, std::less(), &Dependency::call);
  });
}

}  // namespace rankscope
