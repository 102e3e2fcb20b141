#include "trace/model/collective_sequence.hpp"

#include "base/gallop.hpp"
#include "base/sharing.hpp"

namespace rankscope {
namespace {

/// A rank's collectives on one communicator.
struct Stretch {
  CommId communicator;
  size_t first, end;  ///< rows
  size_t instances;
};

std::vector<Stretch> stretches_of(const Rank& rank) {
  const auto communicator_of = [&](const Participation& part) {
    return rank.envelope(rank.ops[part.op]).communicator;
  };
  std::vector<Stretch> all;
  for (size_t first = 0, end = 0; first < rank.collectives.size(); first = end) {
    const CommId id = communicator_of(rank.collectives[first]);
    end = gallop(rank.collectives.size(), first,
                 [&](size_t row) { return communicator_of(rank.collectives[row]) > id; });
    all.push_back({id, first, end, rank.collectives[end - 1].instance + size_t{1}});
  }
  return all;
}

CollectiveSequence sequence_of(const Trace& trace, CommId id,
                               const std::vector<std::vector<Stretch>>& stretches) {
  CollectiveSequence sequence{id};
  const auto add_group = [&](uint32_t group) {
    for (const int rank : trace.groups[group]) {
      sequence.members.push_back({rank});
      if (rank < 0) continue;
      const auto own = std::ranges::lower_bound(stretches[rank], id, std::less(), &Stretch::communicator);
      if (own == stretches[rank].end() || own->communicator != id) continue;
      sequence.members.back().parts = trace.ranks[rank].collectives.span(own->first, own->end);
      sequence.length = std::max(sequence.length, own->instances);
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
  const auto stretches =
      share_out(trace.ranks.size(), [&](size_t rank) { return stretches_of(trace.ranks[rank]); });
  return map_in_parallel(trace.communicators.size(),
                         [&](size_t id) { return sequence_of(trace, CommId(id), stretches); });
}

}  // namespace rankscope
