// The table of what the replay's model ignores, as far as it bears on one trace.
#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/crowding.hpp"
#include "features/replay/limits.hpp"

namespace rankscope {
namespace {

struct TraceTraits {
  bool has_wildcards = false, has_threads = false, has_one_sided = false, has_pauses = false;
  bool lacks_sizes = false;
  bool needs_progress = false;  ///< some non-blocking operation takes more than one message
};

TraceTraits traits_of(const Trace& trace, const simulation::Machine& machine) {
  const int64_t eager_limit = std::min(machine.within_node.eager_limit, machine.between_nodes.eager_limit);
  TraceTraits traits;
  const bool has_streams = trace.has_streams();
  for (const Rank& rank : trace.ranks) {
    traits.has_threads |=
        !trace.has_constructs() && std::ranges::count_if(rank.threads, [&](const Thread& thread) {
                                     return !thread.is_device || !has_streams;
                                   }) > 1;
    traits.has_pauses |= !rank.pauses.empty();
    for (const Envelope& envelope : rank.envelopes) {
      traits.has_wildcards |= envelope.is(Envelope::posted_any_source);
      traits.has_one_sided |= envelope.kind == OpKind::epoch_begin;
      const bool is_outside_mpi =
          envelope.communicator.exists() && trace.communicators[envelope.communicator].outside_mpi;
      traits.lacks_sizes |= is_outside_mpi && envelope.kind != OpKind::barrier && envelope.bytes == 0;
      traits.needs_progress |= !is_outside_mpi && envelope.is(Envelope::nonblocking) &&
                               (is_collective(envelope.kind) || envelope.bytes > eager_limit);
    }
  }
  for (const Function& function : trace.functions)
    traits.has_wildcards |= function.name == "MPI_Waitany" || function.name == "MPI_Waitsome" ||
                            function.name == "MPI_Testany" || function.name == "MPI_Testsome";
  return traits;
}

}  // namespace

size_t nodes_in_use(const Trace& trace, const simulation::Machine& machine) {
  std::vector<std::string> hosts;
  hosts.reserve(trace.ranks.size());
  for (const Rank& rank : trace.ranks) hosts.push_back(rank.host);
  const std::vector<int> nodes = simulation::place_ranks(machine, hosts);
  return std::set(nodes.begin(), nodes.end()).size();
}

Table replay_ignored_table(const Run& run, const ReplayCase& asked, bool is_fitted,
                           const simulation::Outcome& outcome) {
  Table table{"ignored", "What the model ignores", {{"kind"}, {"message"}}};
  table.as_sentences = true;
  const auto note = [&](bool applies, const char* kind, const std::string& message) {
    if (applies) table.rows.push_back({kind, message});
  };
  for (const Finding& fault : find_machine_faults({run.name, run.engine, Selection(run.trace)}))
    note(true, "oversubscribed",
         fmt::format(
             "Waiting for a core, which took {} of all rank time in this recording. {}",
             show_share(fault.share.value_or(0)),
             asked.changes.on_core.empty()
                 ? "The trace does not say when, so outside MPI it is replayed as computation. Record again."
                 : "It is taken out, but threads that share a core also spoil each other's caches."));
  const TraceTraits traits = traits_of(run.trace, asked.machine);
  const size_t nodes = nodes_in_use(run.trace, asked.machine);
  note(nodes > 2, "contention",
       fmt::format("Contention in the network between the {} nodes, beyond each one's own link.", nodes));
  note(nodes > 1 && is_fitted && nodes_in_use(run.trace, simulation::Machine()) == 1, "unseen_network",
       "The real network between nodes, of which a recording on one host shows nothing. Give --machine.");
  note(traits.needs_progress, "progress",
       "That an MPI may advance large messages and non-blocking collectives only inside its calls. Here they "
       "overlap computation fully.");
  note(traits.has_wildcards, "wildcards",
       "That wildcard receives and MPI_Waitany may match in another order, and work be handed out "
       "differently. The recorded order is kept.");
  note(traits.has_threads, "threads", "Joins and locks between a rank's threads. They count as computation.");
  note(run.trace.has_streams(), "devices",
       "That kernels which run side by side slow each other down, and waits between streams that held "
       "nothing up "
       "and that the trace does not name.");
  note(traits.lacks_sizes, "sizes",
       "The sizes of some operations of NCCL or gloo, which the trace lacks. Only latency changes their "
       "time; profile with record_shapes=True.");
  note(run.trace.has_constructs(), "schedules",
       "That threads may share out loops and tasks differently, and meet at locks in another order. Each "
       "keeps its recorded work, and the runtime its recorded time.");
  note(traits.has_one_sided, "one_sided",
       "That one-sided calls may meet in another order. A call waits for a lock, or for its target to enter "
       "MPI, "
       "only where it did in the recording.");
  for (const Unseen& unseen : run.trace.unseen)
    note(unseen.hides_waits, "unseen", capitalised(unseen.detail) + ".");
  note((traits.has_pauses && !run.trace.is_excerpt) || run.trace.has_gaps, "unrecorded",
       "MPI calls that were left out of the recording. Their time counts as computation.");
  note(outcome.kept_in_mpi > rank_time(run.trace, Selection(run.trace)) / 1000, "files",
       fmt::format(
           "The file system. File access and local MPI calls keep their recorded {}, summed over ranks.",
           show_seconds(seconds(outcome.kept_in_mpi))));
  note(true, "memory",
       "Caches and memory bandwidth. Computation keeps its recorded time, whichever ranks share a node.");
  return table;
}

}  // namespace rankscope
