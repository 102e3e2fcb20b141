#include "ingest/messages.hpp"

#include <map>

#include "base/parallel.hpp"

namespace rankscope {
namespace {

/// One end of a channel.
struct End {
  End(Rank& rank, const Channels& channels, const Channel& channel)
      : rank(rank), ops(channels.ops_of(channel)), places(channels.places_in(rank, channel)) {}

  Rank& rank;
  std::span<const OpId> ops;
  std::vector<int64_t> places;
};

void match_channel(const End& sender, const End& receiver) {
  size_t send = 0;
  int64_t received = 0;
  const auto place_of_send = [&] {
    return sender.places.empty() ? static_cast<int64_t>(send) : sender.places[send];
  };
  for (size_t index = 0; index < receiver.ops.size(); ++index) {
    Op& receive = receiver.rank.ops[receiver.ops[index]];
    const bool takes = receiver.rank.envelope(receive).kind == OpKind::receive;  // a probe only looks
    const int64_t place = receiver.places.empty() ? received : receiver.places[index];
    received += takes ? 1 : 0;
    while (send < sender.ops.size() && place_of_send() < place) ++send;
    if (send == sender.ops.size()) return;
    if (place_of_send() != place) continue;
    receive.link = sender.ops[send];
    if (takes) sender.rank.ops[sender.ops[send++]].link = receiver.ops[index];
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
  for_each_in_parallel(trace.ranks.size(), [&](size_t receiver) {
    const Channels& own = channels[receiver];
    for (size_t index = 0; index < own.all().size(); ++index) {
      const Channel& channel = own.all()[index];
      if (channel.role != Channel::Role::receive) continue;
      const Channel other_end{Channel::Role::send, channel.communicator, static_cast<int32_t>(receiver),
                              channel.tag};
      match_channel({trace.ranks[channel.peer], channels[channel.peer], other_end},
                    {trace.ranks[receiver], own, channel});
    }
  });
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) { link_failed_probes(trace.ranks[rank]); });
}

}  // namespace rankscope
