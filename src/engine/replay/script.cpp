#include "engine/replay/script.hpp"

#include "base/parallel.hpp"
#include "trace/model/matched_probes.hpp"

namespace rankscope::simulation {
namespace {

void connect_neighbours(const Trace& trace, CommId communicator, Collectives& collectives) {
  collectives.sources.resize(collectives.ranks.size());
  collectives.destinations.resize(collectives.ranks.size());
  for (int member = 0; member < std::ssize(collectives.ranks); ++member)
    for (const int rank : trace.ranks[collectives.ranks[member]].sources_on(communicator)) {
      const auto source = collectives.members.find(rank);
      if (source == collectives.members.end() ||
          std::ranges::count(collectives.sources[member], source->second) > 0)
        continue;
      collectives.sources[member].push_back(source->second);
      collectives.destinations[source->second].push_back(member);
    }
}

Collectives collectives_of(const Trace& trace, const CollectiveSequence& sequence,
                           const std::vector<Operation>& operations) {
  Collectives collectives{trace.communicators[sequence.communicator].outside_mpi};
  if (sequence.length == 0) return collectives;
  for (const auto& member : sequence.members) {
    if (member.rank < 0) continue;
    collectives.members[member.rank] = static_cast<int>(collectives.ranks.size());
    collectives.ranks.push_back(member.rank);
    collectives.sequence.members.push_back(member);
  }
  std::vector<size_t> present;
  std::vector<int32_t> blockers;  // of the first member that is present
  const bool is_inter = trace.communicators[sequence.communicator].is_inter();
  for (const auto& member : sequence.members)
    for (const Participation& part : member.parts) {
      present.resize(std::max<size_t>(present.size(), part.instance + size_t{1}));
      collectives.instances.resize(present.size());
      const Rank& rank = trace.ranks[member.rank];
      const Op& op = rank.ops[part.op];
      const Envelope& envelope = rank.envelope(op);
      Collectives::Instance& instance = collectives.instances[part.instance];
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
      if (envelope.peer >= 0 && collectives.members.contains(envelope.peer))
        instance.root = collectives.members[envelope.peer];
      blockers.resize(present.size());
      if (present[part.instance]++ == 0) blockers[part.instance] = part.blocker.rank;
      const auto wait = kind_of_wait(envelope.kind);
      const bool is_for_all = wait == WaitKind::wait_at_barrier ||
                              (wait == WaitKind::wait_at_nxn && envelope.kind != OpKind::neighbourhood);
      instance.is_loose |= is_for_all && !is_inter && blockers[part.instance] != part.blocker.rank;
    }
  for (size_t index = 0; index < present.size(); ++index)
    collectives.instances[index].is_whole = present[index] == collectives.ranks.size();
  if (std::ranges::count(collectives.instances, Operation::neighbourhood, &Collectives::Instance::operation) >
      0)
    connect_neighbours(trace, sequence.communicator, collectives);
  return collectives;
}

std::vector<std::pair<CallId, OpId>> takings_of(const Trace& trace, const Rank& rank) {
  std::vector<std::pair<CallId, OpId>> takings;
  for (const Op& op : rank.ops)
    if (const CallId call = taking_call(trace, rank, op); call.exists() && op.link.exists())
      takings.emplace_back(call, op.id);
  std::ranges::sort(takings, std::less(), &std::pair<CallId, OpId>::first);
  return takings;
}

/// Else the thread was in the barrier only until it found a task.
bool is_arrival(const Trace& trace, const Rank& rank, const Dependency& row) {
  return row.kind == WaitKind::wait_at_thread_barrier &&
         trace.construct_of(rank.calls[row.release.call]) == Construct::barrier;
}

struct Arrival {
  Release last;  ///< the arrival that was the last, which stands for the barrier
  CallId call;   ///< that waits for it, if one does
  ReleaseTime moment;

  auto barrier() const { return std::pair(last.rank, uint32_t{last.call}); }
};

ReleaseTime entry_time(const Rank& rank, int number, CallId call) {
  return {number, static_cast<uint32_t>(rank.thread_of(call)), rank.calls[call].enter};
}

/// An idle stream may start its work before the launch returns. Until then the host was working on that
/// launch, which takes seconds if it loads the kernel's code.
Time release_time(const Trace& trace, const Rank& rank, const Edge& edge) {
  const Call idle = rank.calls[edge.call];
  if (trace.role_of(idle) != DeviceRole::idle || idle.enter > edge.time) return edge.time;
  const Call launch = rank.calls[edge.release.call];
  const auto awaits = [&](CallId call) {
    return std::ranges::equal_range(rank.dependencies, call, std::less(), &Dependency::call).size();
  };
  return is_device_runtime(trace.role_of(launch)) && awaits(launch.id) == 0 && awaits(idle.id) == 1
             ? std::max(edge.time, std::min(idle.leave, launch.leave))
             : edge.time;
}

/// Is it a collective of NCCL or gloo that holds all its members until the last has come?
bool holds_all(const Script& script, const Rank& rank, const Op& op) {
  const Envelope& envelope = rank.envelope(op);
  return script.is_outside_mpi(envelope) && Trace::partner(rank, op).exists() &&
         (envelope.kind == OpKind::barrier || envelope.kind == OpKind::all_to_all);
}

/// By rank and barrier.
std::vector<Arrival> arrivals_of(const Trace& trace, const Script& script) {
  std::vector<Arrival> all;
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    for (const Dependency& row : rank.dependencies)
      if (row.release.rank == number && is_arrival(trace, rank, row) &&
          trace.time_of(row.release) <= rank.calls[row.call].leave)
        for (const CallId call : {row.call, row.release.call})
          all.push_back({{number, row.release.call}, call, entry_time(rank, number, call)});
    for (const Op& op : script.has_device_roles ? rank.ops.span(0, rank.ops.size()) : OpSpan())
      if (holds_all(script, rank, op)) {
        const OpRef last = Trace::partner(rank, op);
        all.push_back({{last.rank, trace.op(last).post}, op.done, entry_time(rank, number, op.post)});
      }
  }
  const auto key_of = [](const Arrival& one) {
    return std::tuple(one.barrier(), one.moment.rank, uint32_t{one.call});
  };
  std::ranges::sort(all, {}, key_of);
  all.erase(std::ranges::unique(all, {}, key_of).begin(), all.end());
  return all;
}

}  // namespace

Script::Script(const Trace& trace)
    : has_device_roles(trace.has_device_roles()), is_probed(trace.ranks.size()), first_ops{0} {
  for (const Site& site : trace.sites) {
    classes.push_back(trace.functions[site.function].kind);
    roles.push_back(trace.functions[site.function].role);
  }
  for (SiteId site(0); site < trace.sites.size(); ++site)
    is_step.push_back(is_mpi(classes[site]) || is_between_threads(trace, site));
  for (const Rank& rank : trace.ranks) {
    first_ops.push_back(first_ops.back() + rank.ops.size());
    hosts.push_back(rank.host);
    for (const Envelope& envelope : rank.envelopes)
      if (envelope.kind == OpKind::probe && envelope.peer >= 0) is_probed[envelope.peer] = true;
  }
  completions = share_out(trace.ranks.size(), [&](size_t rank) { return Completions(trace.ranks[rank]); });
  std::vector<Operation> operations;
  operations.reserve(trace.functions.size());
  for (const Function& function : trace.functions) operations.push_back(operation_of(function.name));
  const std::vector<CollectiveSequence> sequences = collective_sequences(trace);
  collectives = map_in_parallel(
      sequences.size(), [&](size_t index) { return collectives_of(trace, sequences[index], operations); });
  if (std::ranges::any_of(trace.functions, takes_matched))
    takings = map_in_parallel(trace.ranks.size(),
                              [&](size_t rank) { return takings_of(trace, trace.ranks[rank]); });
  add_holds(trace);
}

bool Script::has_model(const Rank& rank, const Op& op) const {
  const Envelope& envelope = rank.envelope(op);
  if (is_outside_mpi(envelope)) return false;
  if (!is_collective(envelope.kind) || !op.link.exists()) return !envelope.is(Envelope::partitioned);
  const auto& instances = collectives[envelope.communicator].instances;
  const uint32_t instance = rank.collectives[op.link].instance;
  return instance >= instances.size() || !instances[instance].is_loose;
}

void Script::add_holds(const Trace& trace) {
  // What these have left after their release is kept, so the release is needed even beside a model.
  const auto keeps_rest = [](FunctionClass kind) {
    return kind == FunctionClass::one_sided || kind == FunctionClass::io;
  };
  const bool is_any_unmodelled =
      has_device_roles || std::ranges::any_of(classes, keeps_rest) ||
      std::ranges::any_of(collectives, [](const Collectives& all) {
        return std::ranges::any_of(all.instances, &Collectives::Instance::is_loose);
      });
  holds.resize(trace.ranks.size());
  const auto times = map_in_parallel(trace.ranks.size(), [&](size_t number) {
    const Rank& rank = trace.ranks[number];
    Column<ReleaseTime> found;
    const auto is_partitioned = [](const Envelope& envelope) { return envelope.is(Envelope::partitioned); };
    if (!is_any_unmodelled && rank.dependencies.empty() &&
        std::ranges::none_of(rank.envelopes, is_partitioned))
      return found;
    const auto add = [&](const Edge& edge) {
      const Call& call = rank.calls[edge.call];
      // The model of a message also stands for its wait for MPI_Mrecv.
      const bool is_modelled =
          edge.op.exists() ? has_model(rank, rank.ops[edge.op]) : edge.kind == WaitKind::late_receiver;
      // A GPU's clock may be a little off, so a release may seem to come after the call that waited for it.
      const bool is_on_device = roles[call.site] != DeviceRole::none && !edge.op.exists();
      // A poll ends whether or not the release has come.
      if ((is_modelled && !keeps_rest(classes[call.site])) || call.is(Call::folded) ||
          (edge.time > call.leave && !is_on_device))
        return;
      if (edge.op.exists() && holds_all(*this, rank, rank.ops[edge.op])) return;
      // Among short waits that are summed there is no order to keep.
      if (call.is(Call::summed) && edge.kind != WaitKind::wait_for_work) return;
      if (edge.release.rank == static_cast<int>(number) && is_arrival(trace, rank, edge)) return;
      Hold hold{
          edge.call, static_cast<uint32_t>(found.size()), edge.release.rank,
          is_on_device || edge.kind == WaitKind::wait_for_progress || edge.kind == WaitKind::lock_contention};
      if (!is_modelled && is_mpi(classes[call.site])) {
        const Envelope moved = edge.op.exists() ? rank.envelope(rank.ops[edge.op]) : Envelope();
        hold.bytes = std::max(moved.bytes, moved.received);
      }
      holds[number].push_back(hold);
      found.push_back({edge.release.rank,
                       static_cast<uint32_t>(trace.ranks[edge.release.rank].thread_of(edge.release.call)),
                       is_on_device ? release_time(trace, rank, edge) : edge.time});
    };
    for_each_dependency(trace, rank, add, [](CallId) {});
    for (const Op& op : has_device_roles ? rank.ops.span(0, rank.ops.size()) : OpSpan())
      if (op.done.exists() && is_outside_mpi(rank.envelope(op))) {  // its transfer starts no earlier
        holds[number].push_back({op.done, static_cast<uint32_t>(found.size()), static_cast<int32_t>(number)});
        found.push_back(entry_time(rank, static_cast<int>(number), op.post));
      }
    std::ranges::stable_sort(holds[number], std::less(), &Hold::call);
    return found;
  });
  for (const Column<ReleaseTime>& of_rank : times)
    releases.insert(releases.end(), of_rank.begin(), of_rank.end());
  const std::vector<Arrival> arrived = arrivals_of(trace, *this);
  for (const Arrival& arrival : arrived) releases.push_back(arrival.moment);
  std::ranges::sort(releases);
  releases.erase(std::ranges::unique(releases).begin(), releases.end());
  for_each_in_parallel(holds.size(), [&](size_t rank) {
    for (Hold& hold : holds[rank])
      hold.release = std::ranges::lower_bound(releases, times[rank][hold.release]) - releases.begin();
  });
  const size_t plain = releases.size();
  for (size_t i = 0; i < arrived.size(); ++i) {
    const auto& [last, call, moment] = arrived[i];
    if (i == 0 || arrived[i - 1].barrier() != arrived[i].barrier()) {
      barrier_sizes.push_back(0);
      releases.push_back({INT32_MAX, 0, trace.time_of(last)});
    }
    ++barrier_sizes.back();
    arrivals.emplace_back(
        std::ranges::lower_bound(std::span(releases).first(plain), moment) - std::span(releases).begin(),
        barrier_sizes.size() - 1);
    if (call.exists())
      holds[moment.rank].push_back({call, static_cast<uint32_t>(releases.size() - 1), moment.rank});
  }
  std::ranges::sort(arrivals);
  if (!arrived.empty())
    for_each_in_parallel(
        holds.size(), [&](size_t rank) { std::ranges::stable_sort(holds[rank], std::less(), &Hold::call); });
}

}  // namespace rankscope::simulation
