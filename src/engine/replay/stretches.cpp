// A replay on the ideal network, shared out by time.
//
// There every time is a maximum of earlier times plus computation, in whole nanoseconds. So if two replays
// reach a cut in states that differ only by a constant, they keep that difference to the end. And ranks that
// wait for each other soon forget how they started: at a barrier at once, in a halo after some tens of steps.
//
// Each stretch therefore begins a little early, from a guess. It counts only if it reaches its cut in the
// state in which the one before it ends. Otherwise that one goes on to the end of the run.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>

#include "base/gallop.hpp"
#include "engine/replay/simulator.hpp"

namespace rankscope::simulation {
namespace {

/// A set of rows of numbers, in any order.
class SetHash {
 public:
  template <class... Numbers>
  void add(Numbers... numbers) {
    const std::array row{static_cast<int64_t>(numbers)...};
    sum_ += XXH3_64bits(row.data(), sizeof row);
  }
  uint64_t value() const { return sum_; }

 private:
  uint64_t sum_ = 0;
};

/// In recorded time.
struct StretchStart {
  Time early = 0, cut = 0;
};

/// Those of all but the first, such that they have equally many calls of the busiest rank.
std::vector<StretchStart> starts_of_stretches(const Trace& trace, size_t most) {
  CallSpan calls;
  for (const Rank& rank : trace.ranks)
    if (rank.main_calls().size() > calls.size()) calls = rank.main_calls();
  constexpr size_t fewest_calls = 64, enough_to_forget = 2048;
  const size_t count = std::min(most, calls.size() / fewest_calls);
  std::vector<StretchStart> starts;
  for (size_t stretch = 1; stretch < count; ++stretch) {
    const size_t length = calls.size() / count;
    const size_t lead = std::max(length / 16, std::min(length / 2, enough_to_forget));
    starts.push_back({calls[stretch * length - lead].enter, calls[stretch * length].enter});
  }
  return starts;
}

}  // namespace

void Simulator::begin_at(Time time) {
  begin_ = time;
  const auto first_past = [](uint32_t first, uint32_t end, const auto& is_past) -> uint32_t {
    return first + gallop(end - first, 0, [&](size_t row) { return is_past(first + row); });
  };
  for (Walker& walker : walkers_) {
    const Rank& rank = *walker.rank;
    uint32_t call =
        first_past(walker.call, walker.end_call, [&](size_t row) { return rank.calls[row].enter >= time; });
    if (call == walker.call) continue;
    while (call < walker.end_call && rank.calls[call].is(Call::within_mpi)) ++call;
    const uint32_t op =
        first_past(walker.op, walker.end_op, [&](size_t row) { return rank.ops[row].post >= call; });
    skipped_.push_back({walker.first_state + walker.op, walker.first_state + op, walker.number});
    walker.call = call;
    walker.op = op;
    walker.completion = walker.completions->before(rank, CallId(call));
    walker.hold = std::ranges::lower_bound(walker.hold, walker.end_hold, call, std::less(), &Hold::call);
    walker.look_at_next_post();
    walker.look_at_next_done();
    walker.recorded = call < walker.end_call ? rank.calls[call].enter : time;
    walker.clock = static_cast<double>(walker.recorded);
    give_releases(walker, walker.recorded - 1, 0);
  }
  states_.start_pages_by([this](size_t first, std::span<OpState> states) { fill_skipped(first, states); });
}

bool Simulator::is_skipped(OpRef op) const {
  if (!op.exists()) return false;
  if (const CallId call = script_.takings.empty() ? CallId() : taking_call_of(op); call.exists())
    return trace_.ranks[op.rank].calls[call].enter < begin_;
  const size_t place = script_.first_ops[op.rank] + op.op;
  const auto skipped = std::ranges::upper_bound(skipped_, place, {}, &Skipped::end);
  return skipped != skipped_.end() && skipped->first <= place;
}

/// They were posted at time 0, and were ready then unless they need a partner that is still to come.
void Simulator::fill_skipped(size_t first, std::span<OpState> states) const {
  const size_t end = first + states.size();
  for (auto skipped = std::ranges::upper_bound(skipped_, first, {}, &Skipped::end);
       skipped != skipped_.end() && skipped->first < end; ++skipped) {
    const Rank& rank = trace_.ranks[skipped->rank];
    for (size_t place = std::max(first, skipped->first); place < std::min(end, skipped->end); ++place) {
      const Op op = rank.ops[place - script_.first_ops[skipped->rank]];
      if (!script_.takings.empty() && !is_skipped({skipped->rank, op.id})) continue;
      const Envelope& envelope = rank.envelope(op);
      const bool waits = envelope.is_message() && !envelope.is(Envelope::partitioned) && op.link.exists() &&
                         (envelope.kind == OpKind::receive || needs_receiver(skipped->rank, envelope)) &&
                         !is_skipped({envelope.peer, op.link});
      states[place - first] = {.posted = 0, .ready = waits ? unknown : 0};
    }
  }
}

Simulator::State Simulator::current_state() const {
  std::vector<bool> is_idle(members_.size());
  for (const uint32_t member : idle_members_) is_idle[member] = true;
  double earliest = HUGE_VAL;
  for (const Walker& walker : walkers_)
    if (walker.stage != Walker::Stage::ended) earliest = std::min(earliest, walker.clock);
  for (size_t member = 0; member < members_.size(); ++member)
    if (!is_idle[member]) earliest = std::min(earliest, members_[member].clock);
  if (earliest == HUGE_VAL) return {};

  enum Part : uint8_t { walking, in_collective, mailed, posted, ready, released, arrived };
  SetHash hash;
  for (size_t actor = 0; actor < walkers_.size(); ++actor)
    if (const Walker& one = walkers_[actor]; one.stage != Walker::Stage::ended)
      hash.add(walking, actor, one.stage, one.call, one.op, one.completion, one.pending, one.release,
               one.end_hold - one.hold, one.recorded, one.clock - earliest,
               one.stage == Walker::Stage::computing ? 0 : one.clock - one.entered,
               one.is_main && outcome_.ends[one.number] >= 0);
  for (size_t member = 0; member < members_.size(); ++member)
    if (const Member& one = members_[member]; !is_idle[member])
      hash.add(in_collective, one.op.rank, one.op.op, one.round, one.has_sent, one.clock - earliest);
  // No clock is ever set back, so a time before them all can no longer hold one up.
  const auto add_if_ahead = [&](double time, auto... name) {
    if (time > earliest) hash.add(name..., time - earliest);
  };
  for (const auto& [key, mail] : mail_) add_if_ahead(mail.ready, mailed, key[0], key[1], key[2], key[3]);
  states_.for_each([&](size_t op, const OpState& state) {
    add_if_ahead(state.posted, posted, op);
    add_if_ahead(state.ready, ready, op);
  });
  for (size_t release = 0; release < released_.size(); ++release)
    add_if_ahead(released_[release], released, release);
  for (size_t barrier = 0; barrier < arriving_.size(); ++barrier)
    add_if_ahead(latest_arrivals_[barrier], arrived, barrier);
  return {static_cast<Time>(earliest), hash.value()};
}

Simulator::Progress Simulator::run_until(Time limit) {
  limit_ = limit;
  runnable_.insert(runnable_.end(), at_limit_.begin(), at_limit_.end());
  at_limit_.clear();
  run_actors();
  const bool is_over =
      std::ranges::all_of(walkers_, [](const Walker& one) { return one.stage == Walker::Stage::ended; });
  Progress progress{.state = current_state(),
                    .start = outcome_.start,
                    .is_stuck = !outcome_.stops.empty() || (limit == INT64_MAX && !is_over)};
  constexpr Time told = INT64_MAX;
  for (Time& end : outcome_.ends)
    if (end >= 0 && end != told)
      progress.last_end = std::max(progress.last_end.value_or(0), std::exchange(end, told));
  return progress;
}

IdealSpan Replayer::run_in_stretches(IdealRun ideal, size_t most) const {
  const Machine machine = ideal.machine();
  const Changes changes{.free_files = ideal.free_files};
  const auto in_one_piece = [&] {
    return from_leader([&] {
      const Outcome outcome = run(machine, changes);
      return IdealSpan{outcome.stops.empty() ? std::optional(outcome.span()) : std::nullopt};
    });
  };
  // A transfer of NCCL or gloo may have begun before every clock, and still hold one up.
  const std::vector<StretchStart> starts = starts_of_stretches(trace, script_->has_device_roles ? 1 : most);
  if (starts.empty()) return in_one_piece();

  struct Stretch {
    Simulator::State at_cut;
    Simulator::Progress progress;
  };
  const size_t count = starts.size() + 1;
  std::vector<std::optional<Simulator>> simulators(count);
  const auto stretches = share_out(count, [&](size_t index) {
    Simulator& simulator = simulators[index].emplace(trace, *script_, machine, changes);
    Stretch stretch;
    if (index > 0) {
      simulator.begin_at(starts[index - 1].early);
      stretch.at_cut = simulator.run_until(starts[index - 1].cut).state;
    }
    stretch.progress = simulator.run_until(index < starts.size() ? starts[index].cut : INT64_MAX);
    return stretch;
  });

  const Time start = stretches.front().progress.start;
  Time shift = 0, end = start;
  bool is_stuck = false;
  const auto take = [&](const Simulator::Progress& progress) {
    if (progress.last_end) end = std::max(end, *progress.last_end + shift);
    is_stuck = is_stuck || progress.is_stuck;
  };
  size_t last = 0;
  take(stretches.front().progress);
  while (last + 1 < count && stretches[last].progress.state.hash == stretches[last + 1].at_cut.hash) {
    shift += stretches[last].progress.state.earliest - stretches[last + 1].at_cut.earliest;
    take(stretches[++last].progress);
  }
  if (last + 1 < count && !is_stuck)
    take(share_out(count, [&](size_t index) {
      return index == last ? simulators[last]->run_until(INT64_MAX) : Simulator::Progress();
    })[last]);
  // Which wait it would drop to go on depends on the order in which the actors ran.
  return is_stuck ? in_one_piece() : IdealSpan{end - start, last + 1};
}

}  // namespace rankscope::simulation
