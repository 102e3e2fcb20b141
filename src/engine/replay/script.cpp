#include "engine/replay/script.hpp"

#include "base/parallel.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope::simulation {
namespace {

Column<OpId> completions_of(const Rank& rank) {
  Column<OpId> completions;
  completions.reserve(rank.ops.size());
  for (OpId id(0); id < rank.ops.size(); ++id)
    if (rank.ops[id].done.exists()) completions.push_back(id);
  const auto call_of = [&](OpId id) -> uint32_t { return rank.ops[id].done; };
  if (!std::ranges::is_sorted(completions, {}, call_of)) std::ranges::stable_sort(completions, {}, call_of);
  return completions;
}

void connect_neighbours(const Trace& trace, CommId communicator, Meetings& meetings) {
  meetings.sources.resize(meetings.ranks.size());
  meetings.destinations.resize(meetings.ranks.size());
  for (int member = 0; member < std::ssize(meetings.ranks); ++member)
    for (const int rank : trace.ranks[meetings.ranks[member]].sources_on(communicator)) {
      const auto source = meetings.members.find(rank);
      if (source == meetings.members.end() ||
          std::ranges::count(meetings.sources[member], source->second) > 0)
        continue;
      meetings.sources[member].push_back(source->second);
      meetings.destinations[source->second].push_back(member);
    }
}

Meetings meetings_of(const Trace& trace, const CollectiveSequence& sequence,
                     const std::vector<Operation>& operations) {
  Meetings meetings;
  if (sequence.length == 0) return meetings;
  for (const auto& member : sequence.members) {
    if (member.rank < 0) continue;
    meetings.members[member.rank] = static_cast<int>(meetings.ranks.size());
    meetings.ranks.push_back(member.rank);
  }
  std::vector<size_t> present;
  for (const auto& member : sequence.members)
    for (const Participation& part : member.parts) {
      present.resize(std::max<size_t>(present.size(), part.instance + size_t{1}));
      meetings.instances.resize(present.size());
      const Rank& rank = trace.ranks[member.rank];
      const Op& op = rank.ops[part.op];
      const Envelope& envelope = rank.envelope(op);
      Meetings::Instance& instance = meetings.instances[part.instance];
      instance.operation = envelope.kind == OpKind::neighbourhood
                               ? Operation::neighbourhood
                               : operations[trace.sites[rank.calls[op.post].site].function];
      // A persistent collective is started by MPI_Start, whose name says nothing.
      if (instance.operation == Operation::local && envelope.kind != OpKind::other_collective)
        instance.operation = envelope.kind == OpKind::one_to_all   ? Operation::broadcast
                             : envelope.kind == OpKind::all_to_one ? Operation::reduce
                             : envelope.kind == OpKind::scan       ? Operation::scan
                                                                   : Operation::allreduce;
      instance.sent = std::max(instance.sent, envelope.bytes);
      instance.received = std::max(instance.received, envelope.received);
      if (envelope.peer >= 0 && meetings.members.contains(envelope.peer))
        instance.root = meetings.members[envelope.peer];
      ++present[part.instance];
    }
  for (size_t index = 0; index < present.size(); ++index)
    meetings.instances[index].is_whole = present[index] == meetings.ranks.size();
  if (std::ranges::count(meetings.instances, Operation::neighbourhood, &Meetings::Instance::operation) > 0)
    connect_neighbours(trace, sequence.communicator, meetings);
  return meetings;
}

}  // namespace

Script::Script(const Trace& trace) : first_ops{0} {
  for (const Site& site : trace.sites) classes.push_back(trace.functions[site.function].kind);
  for (const Rank& rank : trace.ranks) {
    first_ops.push_back(first_ops.back() + rank.ops.size());
    hosts.push_back(rank.host);
  }
  completions =
      map_in_parallel(trace.ranks.size(), [&](size_t rank) { return completions_of(trace.ranks[rank]); });
  std::vector<Operation> operations;
  operations.reserve(trace.functions.size());
  for (const Function& function : trace.functions) operations.push_back(operation_of(function.name));
  const std::vector<CollectiveSequence> sequences = collective_sequences(trace);
  meetings = map_in_parallel(sequences.size(),
                             [&](size_t index) { return meetings_of(trace, sequences[index], operations); });
}

}  // namespace rankscope::simulation
