#include "trace/link/collectives.hpp"

#include <map>

#include "base/sharing.hpp"
#include "format/collectives.hpp"

namespace rankscope {
namespace {

/// After pauses: the places on each communicator that any rank has recorded, sorted. Only these count as
/// instances, so that their numbers stay small.
using Places = std::map<uint32_t, std::vector<int64_t>>;

Places places_after_pauses(const std::vector<Channels>& channels) {
  Places all;
  const auto for_each_collective = [&](const auto& visit) {
    for (const Channels& rank : channels)
      for (const Channel& channel : rank.all())
        if (channel.role == Channel::Role::collective) visit(channel.communicator, rank.end_of(channel));
  };
  if (std::ranges::all_of(channels, &Channels::is_regular)) return all;
  for_each_collective([&](uint32_t communicator, const ChannelEnd& end) {
    if (!end.places.empty()) all[communicator];
  });
  for_each_collective([&](uint32_t communicator, const ChannelEnd& end) {
    if (const auto places = all.find(communicator); places != all.end())
      for (size_t index = 0; index < end.ops.size(); ++index)
        places->second.push_back(end.place(index).number);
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
    const ChannelEnd end = channels.end_of(channel);
    for (size_t index = 0; index < end.ops.size(); ++index) {
      int64_t instance = end.place(index).number;
      if (recorded != all.end())
        instance = std::ranges::lower_bound(recorded->second, instance) - recorded->second.begin();
      rank.ops.set_link(end.ops[index], OpId(rank.collectives.size()));
      rank.collectives.push_back({end.ops[index], static_cast<uint32_t>(instance)});
    }
  }
}

}  // namespace

void group_collectives(Trace& trace, const std::vector<Channels>& channels) {
  const Places places = places_after_pauses(channels);
  for_own_share(trace.ranks.size(),
                [&](size_t rank) { number_collectives(trace.ranks[rank], channels[rank], places); });
}

bool synchronises(const Trace& trace, const Rank& rank, const Op& op) {
  const Envelope& envelope = rank.envelope(op);
  if (envelope.kind != OpKind::barrier && envelope.kind != OpKind::all_to_all) return false;
  if (!op.link.exists() || trace.communicators[envelope.communicator].is_inter()) return false;
  if (trace.communicators[envelope.communicator].outside_mpi) return true;
  // This is asked of every collective, and mostly of the same one as last time.
  thread_local std::pair<std::string, const NamedCollective*> last;
  if (const std::string& name = trace.function_of(rank.calls[op.post].site).name; name != last.first)
    last = {name, collective_named(name)};
  const NamedCollective* named = last.second;
  if (named == nullptr) return false;  // a fence need not wait
  return envelope.kind == OpKind::barrier || (!named->counts_per_peer && envelope.bytes > 0);
}

}  // namespace rankscope
