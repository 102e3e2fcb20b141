#include "ingest/messages.hpp"

#include <map>

#include "base/parallel.hpp"

namespace rankscope {
namespace {

void match_channel(Rank& sender, std::span<const OpId> sends, Rank& receiver,
                   std::span<const OpId> receives) {
  auto send = sends.begin();
  for (const OpId id : receives) {
    if (send == sends.end()) return;
    Op& receive = receiver.ops[id];
    receive.link = *send;
    if (receiver.envelope(receive).kind == OpKind::receive)
      sender.ops[*send++].link = id;  // a probe only looks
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
      match_channel(trace.ranks[channel.peer], channels[channel.peer].ops_of(other_end),
                    trace.ranks[receiver], own.ops_of(index));
    }
  });
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) { link_failed_probes(trace.ranks[rank]); });
}

}  // namespace rankscope
