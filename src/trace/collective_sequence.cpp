#include "trace/collective_sequence.hpp"

#include "base/parallel.hpp"

namespace rankscope {
namespace {

ParticipationSpan parts_on(const Rank& rank, CommId communicator) {
  const auto found = std::ranges::equal_range(
      rank.collectives, communicator, std::less(),
      [&](const Participation& part) { return rank.envelope(rank.ops[part.op]).communicator; });
  return {found.begin(), found.end()};
}

CollectiveSequence sequence_of(const Trace& trace, CommId id) {
  CollectiveSequence sequence{id};
  const auto add_group = [&](uint32_t group) {
    for (const int rank : trace.groups[group]) {
      sequence.members.push_back({rank, rank >= 0 ? parts_on(trace.ranks[rank], id) : ParticipationSpan()});
      if (const auto parts = sequence.members.back().parts; !parts.empty())
        sequence.length = std::max<size_t>(sequence.length, parts.back().instance + 1);
    }
  };
  const Communicator& communicator = trace.communicators[id];
  add_group(communicator.group);
  sequence.first_group_size = sequence.members.size();
  if (communicator.is_inter()) add_group(communicator.other_group);
  if (sequence.length == 0) return {id};
  return sequence;
}

}  // namespace

std::vector<CollectiveSequence> collective_sequences(const Trace& trace) {
  return map_in_parallel(trace.communicators.size(),
                         [&](size_t id) { return sequence_of(trace, CommId(id)); });
}

}  // namespace rankscope
