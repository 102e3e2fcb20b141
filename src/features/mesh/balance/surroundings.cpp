#include "features/mesh/balance/surroundings.hpp"

#include <cmath>
#include <numeric>

#include "engine/replay/recorded_changes.hpp"
#include "format/log.hpp"
#include "trace/model/core_losses.hpp"

namespace rankscope::balance {

double Surroundings::time_of_rest(const simulation::Machine& machine, const simulation::Network& network,
                                  int parts, int recorded_ranks) const {
  const auto one_way = [&](double bytes) { return network.costs(std::llround(bytes)).one_way(bytes); };
  double time = std::min<double>(peers, parts - 1) * messages_to_each * one_way(bytes_of_each);
  for (const auto& [kind, count] : collectives) {
    const auto members =
        static_cast<int>(std::clamp<int64_t>(kind.members * parts / recorded_ranks, 1, parts));
    const simulation::Schedule schedule(kind.operation, members, 0, kind.sent, kind.received);
    time += count * machine.call_overhead;
    for (int index = 0; index < schedule.rounds(); ++index) {
      const simulation::Round own = schedule.round(0, index);
      const double bytes =
          own.from >= 0 ? std::max(own.bytes, schedule.round(own.from, index).bytes) : own.bytes;
      time +=
          count * own.messages * (one_way(bytes) + (own.reduces ? bytes * machine.reduction_per_byte : 0));
    }
  }
  return time / 1e9 + in_files;
}

SurroundingsReader::SurroundingsReader(const Trace& trace, const simulation::Outcome* replay,
                                       std::optional<int64_t> exchanges)
    : trace_(trace),
      replay_(replay),
      exchanges_(exchanges),
      recorder_cost_(recorded_changes(trace, std::nullopt).recorder_cost),
      cursors_(trace.ranks.size()) {
  for (const Function& function : trace.functions)
    operations_.push_back(simulation::operation_of(function.name));
  for (size_t number = 0; number < trace.ranks.size(); ++number)
    for (const RawStream& stream : trace.ranks[number].raw_streams)
      if (stream.content == static_cast<uint16_t>(format::Content::mesh) &&
          !trace.ranks[number].threads.empty())
        cursors_[number].step_times = {stream.times.begin(), stream.times.size()};
}

std::pair<Surroundings, StepLength> SurroundingsReader::read(const mesh::Step& step) {
  // Reads all ranks up to their own begin or end of the step, and gives the latest.
  const auto read_until = [&](size_t index, Tally& tally) {
    StepLength latest;
    for (int number = 0; number < std::ssize(cursors_); ++number) {
      const Cursor& cursor = cursors_[number];
      if (index >= cursor.step_times.size()) continue;
      read_calls(number, cursor.step_times[index], tally);
      read_ops(number, cursor.step_times[index], tally);
      latest = {std::max(latest.recorded, seconds(cursor.recorded)),
                std::max(latest.replayed, cursor.replayed)};
    }
    return latest;
  };
  Tally before, tally;
  const StepLength begin = read_until(2 * step.index, before);
  const StepLength end = read_until(2 * step.index + 1, tally);
  // A loss of the core near the step's end may be placed on the wrong side of it, so a shortfall is carried
  // on.
  carried_ +=
      tally.around.outside - std::accumulate(step.costs.front().begin(), step.costs.front().end(), 0.0);
  tally.around.outside = carried_ > 0 ? std::exchange(carried_, 0) : 0;
  split_messages(step, tally);
  return {tally.around, {end.recorded - begin.recorded, end.replayed - begin.replayed}};
}

void SurroundingsReader::read_calls(int number, Time until, Tally& tally) {
  const Rank& rank = trace_.ranks[number];
  const resources::CoreLosses losses(rank);
  Cursor& cursor = cursors_[number];
  const auto pass_to = [&](Time time) {
    const Interval passed{cursor.recorded, std::max(cursor.recorded, std::min(time, until))};
    cursor.recorded = passed.end;
    return seconds(passed.length()) - time_without_core(losses, 0, passed) / 1e9;
  };
  const auto compute = [&](double time) {
    tally.around.outside += time;
    cursor.replayed += time;
  };
  for (const CallSpan calls = rank.main_calls(); cursor.call < calls.size(); ++cursor.call) {
    const Call& call = calls[cursor.call];
    if (call.enter >= until) break;
    if (!trace_.is_mpi_call(call) || call.is(Call::within_mpi)) continue;
    compute(std::max(0.0, pass_to(call.enter) - recorder_cost_ / 1e9));
    const double within = pass_to(call.leave);
    if (const Time length = call.leave - call.enter; length > 0)
      compute(within * (1 - seconds(rank.busy_part(call, length)) / seconds(length)));
    if (trace_.function_of(call.site).kind == FunctionClass::io)
      tally.around.in_files += within / static_cast<double>(cursors_.size());
    if (call.leave > until) break;
    if (replay_ != nullptr && replay_->calls[number][call.id].end >= 0)
      cursor.replayed = seconds(replay_->calls[number][call.id].end);
  }
  compute(pass_to(until));
}

void SurroundingsReader::read_ops(int number, Time until, Tally& tally) {
  const Rank& rank = trace_.ranks[number];
  const double weight = 1 / static_cast<double>(cursors_.size());
  for (OpId& id = cursors_[number].op; id < rank.threads.front().end_op; ++id) {
    const Op& op = rank.ops[id];
    const Call& call = rank.calls[op.post];
    if (call.enter >= until) break;
    const Envelope& envelope = rank.envelope(op);
    if (envelope.is(Envelope::no_effect) || trace_.function_of(call.site).kind == FunctionClass::io) continue;
    if (envelope.kind == OpKind::neighbourhood) {
      tally.neighbourhoods += weight;
    } else if (is_collective(envelope.kind) && envelope.communicator.exists()) {
      // The name of MPI_Start says nothing of a persistent collective.
      const simulation::Operation named = operations_[trace_.sites[call.site].function];
      const bool is_unnamed =
          named == simulation::Operation::local && envelope.kind != OpKind::other_collective;
      tally.around.collectives[{is_unnamed ? simulation::Operation::allreduce : named,
                                std::ssize(trace_.groups[trace_.communicators[envelope.communicator].group]),
                                envelope.bytes, envelope.received}] += weight;
    } else if ((envelope.kind == OpKind::send || envelope.is_transfer()) && envelope.peer >= 0 &&
               envelope.peer != number) {
      Volume& volume = tally.sent[{number, envelope.peer}];
      ++volume.messages;
      volume.bytes += static_cast<double>(std::max(envelope.bytes, envelope.received));
    }
  }
}

/// Between ranks that touch, what is not migration is as many exchanges as it holds halos. The rest is the
/// rest.
void SurroundingsReader::split_messages(const mesh::Step& step, Tally& tally) {
  Surroundings& around = tally.around;
  around.exchanges = exchanges_.value_or(std::max<int64_t>(1, std::llround(tally.neighbourhoods)));
  const bool has_moves = std::ranges::count(step.has_moved, 1) > 0;
  if (has_moves) graph_.reset();
  if (tally.sent.empty()) return;
  if (graph_.lock() != step.graph)
    boundary_ = mesh::measure_boundary(*step.graph, step.owners, static_cast<int>(cursors_.size()));
  graph_ = step.graph;
  double migrated = 0;
  for (size_t element = 0; has_moves && element < step.has_moved.size(); ++element)
    if (step.has_moved[element] != 0) migrated += step.graph->migration_bytes[element];
  Volume all, touching;
  for (const auto& [pair, volume] : tally.sent)
    all = {all.messages + volume.messages, all.bytes + volume.bytes};
  for (const mesh::Traffic& halo : boundary_.traffic)
    if (const auto found = tally.sent.find({halo.source, halo.destination}); found != tally.sent.end())
      touching = {touching.messages + found->second.messages, touching.bytes + found->second.bytes};
  const auto halos = static_cast<double>(boundary_.traffic.size());
  if (!exchanges_ && halos > 0) {
    const double as_messages =
        std::min(std::max(0.0, touching.bytes - migrated) / boundary_.halo_bytes, touching.messages / halos);
    around.exchanges = std::max<int64_t>(1, std::llround(tally.neighbourhoods + as_messages));
  }
  const double as_halos = std::max(0.0, static_cast<double>(around.exchanges) - tally.neighbourhoods);
  const double bytes = std::max(0.0, all.bytes - migrated - as_halos * boundary_.halo_bytes);
  const double messages = std::max(all.messages - as_halos * halos, bytes > 0 ? 1.0 : 0.0);
  if (messages == 0) return;
  const auto pairs = static_cast<double>(tally.sent.size());
  around.peers = pairs / static_cast<double>(cursors_.size());
  around.messages_to_each = messages / pairs;
  around.bytes_of_each = bytes / messages;
}

}  // namespace rankscope::balance
