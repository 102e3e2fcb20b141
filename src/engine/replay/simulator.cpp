#include "engine/replay/simulator.hpp"

#include <cmath>

#include "trace/model/devices.hpp"
#include "trace/model/prefetch.hpp"

namespace rankscope::simulation {
namespace {

/// Far past any run, and far from overflow.
Time whole_nanoseconds(double time) { return std::llround(std::min(time, 4e18)); }

/// `time` without the share that `part` is of `whole`. Where nothing is scaled, whole nanoseconds stay whole,
/// which a replay in stretches relies on.
double without_share(double time, double part, double whole) {
  return part == 0 ? time : time / whole * (whole - part);
}

/// Calls `use` with each row of a sorted, disjoint list that overlaps `interval`, and the overlap.
template <class Rows, class Part, class Use>
void for_each_overlap(const Rows& rows, Interval interval, const Part& part, const Use& use) {
  auto row =
      std::ranges::upper_bound(rows, interval.begin, {}, [&](const auto& one) { return part(one).end; });
  for (; row != rows.end() && part(*row).begin < interval.end; ++row) use(*row, interval.within(part(*row)));
}

}  // namespace

Replayer::Replayer(const Trace& recorded) : trace(recorded), script_(std::make_shared<Script>(recorded)) {}

Outcome Replayer::run(const Machine& machine, const Changes& changes) const {
  return Simulator(trace, *script_, machine, changes).run();
}

Time Outcome::span() const { return ends.empty() ? 0 : Interval{start, std::ranges::max(ends)}.length(); }

Simulator::Simulator(const Trace& trace, const Script& script, const Machine& machine, const Changes& changes)
    : trace_(trace),
      script_(script),
      machine_(machine),
      changes_(changes),
      links_(machine, place_ranks(machine, script.hosts)),
      states_(script.first_ops.back()) {
  released_.resize(script.releases.size(), unknown);
  arriving_ = script.barrier_sizes;
  latest_arrivals_.resize(arriving_.size());
  if (changes.recorded_on)
    recorded_links_.emplace(*changes.recorded_on, place_ranks(*changes.recorded_on, script.hosts));
  std::optional<Time> earliest;
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    Time start = 0;
    if (const auto init = find_lifetime_call(trace, rank, FunctionClass::init); init && !trace.has_states) {
      start = init->leave;
      earliest = std::min(earliest.value_or(start), start);
    }
    first_walkers_.push_back(static_cast<uint32_t>(walkers_.size()));
    for (const Thread& thread : rank.threads) add_walker(number, thread, start);
    if (changes.keeps_times) outcome_.calls.emplace_back(rank.calls.size(), Interval{-1, -1});
  }
  first_walkers_.push_back(static_cast<uint32_t>(walkers_.size()));
  outcome_.start = earliest.value_or(0);
  outcome_.ends.resize(trace.ranks.size(), -1);
  stream_ends_.resize(trace.ranks.size());
}

void Simulator::add_walker(int number, const Thread& thread, Time start) {
  const Rank& rank = trace_.ranks[number];
  const Completions& completions = script_.completions[number];
  const auto hold_at = [&](CallId call) {
    return std::ranges::lower_bound(script_.holds[number], call, std::less(), &Hold::call);
  };
  const auto release_at = [&](Time time) {
    const auto index = static_cast<uint32_t>(&thread - rank.threads.data());
    return static_cast<uint32_t>(
        std::ranges::lower_bound(script_.releases, ReleaseTime{number, index, time}) -
        script_.releases.begin());
  };
  const size_t index = &thread - rank.threads.data();
  const auto& rows = changes_.scalings;
  runnable_.push_back(static_cast<uint32_t>(walkers_.size()));
  walkers_.push_back({.rank = &rank,
                      .number = number,
                      .is_main = &thread == rank.threads.data(),
                      .is_probed = script_.is_probed[number],
                      .call = thread.first_call,
                      .end_call = thread.end_call,
                      .op = thread.first_op,
                      .end_op = thread.end_op,
                      .completion = completions.before(rank, thread.first_call),
                      .release = release_at(INT64_MIN),
                      .end_release = release_at(INT64_MAX),
                      .first_state = script_.first_ops[number],
                      .completions = &completions,
                      .recorded = start,
                      .clock = static_cast<double>(start),
                      .slowness = thread.is_device ? 1 : 1 / machine_.speed_of(links_.node_of(number)),
                      .scalings = rows.empty() || !rank.computes_on(index)
                                      ? std::span<const Scaling>()
                                      : rows[row_of_thread(trace_, number, index) % rows.size()],
                      .hold = hold_at(thread.first_call),
                      .end_hold = hold_at(thread.end_call)});
  walkers_.back().look_at_next_post();
  walkers_.back().look_at_next_done();
}

[[gnu::always_inline]] inline void Simulator::prefetch_turn(uint32_t actor) const {
  if (actor >= walkers_.size()) return;
  const Walker& walker = walkers_[actor];
  const Rank& rank = *walker.rank;
  constexpr size_t rows = 8;
  prefetch_rows(rank.calls, walker.call, rows);
  prefetch_rows(rank.ops, walker.op, rows);
  prefetch_rows(rank.envelopes, 0, rows);
}

[[gnu::flatten]] uint32_t Simulator::next_actor() {
  if (runnable_.empty()) {
    std::ranges::pop_heap(agenda_, std::greater());
    const auto actor = static_cast<uint32_t>(agenda_.back());
    agenda_.pop_back();
    // The first is likely to be next, and one of the two below it after that.
    if (agenda_.size() > 2) {
      if (const auto later = static_cast<uint32_t>(std::min(agenda_[1], agenda_[2]));
          later < walkers_.size()) {
        prefetch_bytes(&walkers_[later], &walkers_[later].scalings);
        prefetch_columns(*walkers_[later].rank);
      }
      prefetch_turn(static_cast<uint32_t>(agenda_.front()));
    }
    return actor;
  }
  constexpr size_t ahead = 2, rows = 16;
  if (runnable_.size() > 4 * ahead && runnable_[4 * ahead] < walkers_.size())
    prefetch_bytes(&walkers_[runnable_[4 * ahead]], &walkers_[runnable_[4 * ahead]].dropped);
  if (runnable_.size() > 2 * ahead && std::max(runnable_[ahead], runnable_[2 * ahead]) < walkers_.size()) {
    prefetch_columns(*walkers_[runnable_[2 * ahead]].rank);
    const Walker& soon = walkers_[runnable_[ahead]];
    prefetch_rows(soon.rank->calls, soon.call, rows);
    const size_t op = soon.op - std::min<size_t>(soon.op, rows / 2);
    prefetch_rows(soon.rank->ops, op, rows);
    states_.prefetch(soon.first_state + op, rows);
    prefetch_rows(soon.rank->envelopes, 0, rows);
  }
  const uint32_t actor = runnable_.front();
  runnable_.pop_front();
  return actor;
}

void Simulator::run_actors() {
  while (!runnable_.empty() || !agenda_.empty()) {
    const uint32_t actor = next_actor();
    actor < walkers_.size() ? walk(actor) : take_part(actor);
  }
}

Outcome Simulator::run() {
  run_actors();
  while (drop_chance_hold()) run_actors();
  for (const Walker& walker : walkers_) {
    if (walker.stage == Walker::Stage::ended) continue;
    const Time time = whole_nanoseconds(walker.entered);
    outcome_.stops.push_back({Stop::Reason::blocked, walker.number, CallId(walker.call), time});
    if (walker.is_main && outcome_.ends[walker.number] < 0) outcome_.ends[walker.number] = time;
  }
  for (size_t rank = 0; rank < outcome_.ends.size(); ++rank)
    outcome_.ends[rank] = std::max({outcome_.ends[rank], stream_ends_[rank], outcome_.start});
  std::ranges::sort(outcome_.stops, {},
                    [](const Stop& stop) { return std::pair(stop.rank, uint32_t{stop.call}); });
  return std::move(outcome_);
}

bool Simulator::is_next(uint32_t actor, double time) {
  if (runnable_.empty() && (agenda_.empty() || due(time, actor) < agenda_.front())) return true;
  agenda_.push_back(due(time, actor));
  std::ranges::push_heap(agenda_, std::greater());
  return false;
}

[[gnu::flatten]] void Simulator::walk(uint32_t actor) {
  Walker& walker = walkers_[actor];
  while (true) {
    if (walker.stage == Walker::Stage::computing) {
      if (!find_next_call(walker)) return end(walker);
      if (walker.current.enter >= limit_ && limit_ != INT64_MAX) [[unlikely]]
        return at_limit_.push_back(actor);
      enter_call(walker);
    }
    if (walker.stage == Walker::Stage::posting && !post_ops(actor)) return;
    if (walker.current.is(Call::open) && is_mpi(script_.classes[walker.current.site])) {
      const Time time = whole_nanoseconds(walker.entered);
      outcome_.stops.push_back({Stop::Reason::never_returned, walker.number, CallId(walker.call), time});
      if (walker.is_main && outcome_.ends[walker.number] < 0) outcome_.ends[walker.number] = time;
      walker.stage = Walker::Stage::ended;
      return;
    }
    if (!complete_ops(walker)) return;
    leave_call(walker);
  }
}

double Simulator::computation(const Walker& walker, Interval interval) const {
  return walker.scalings.empty() && !trace_.has_states ? static_cast<double>(interval.length())
                                                       : scaled_computation(walker, interval);
}

[[gnu::noinline]] double Simulator::scaled_computation(const Walker& walker, Interval interval) const {
  double total = 0;
  const auto add = [&](Interval part) {
    total += static_cast<double>(part.length());
    if (walker.scalings.empty()) return;
    for_each_overlap(
        walker.scalings, part, [](const Scaling& scaling) { return scaling.interval; },
        [&](const Scaling& scaling, Interval overlap) {
          total += (scaling.factor - 1) * static_cast<double>(overlap.length());
        });
  };
  if (trace_.has_states && walker.is_main)
    for_each_overlap(walker.rank->running, interval, std::identity(),
                     [&](Interval, Interval part) { add(part); });
  else
    add(interval);
  return total;
}

bool Simulator::find_next_call(Walker& walker) const {
  const Rank& rank = *walker.rank;
  // Other tools' traces may have messages in a region, with no MPI call around them.
  const auto is_step = [&](uint32_t call) {
    return walker.next_post <= call || walker.next_done <= call || script_.is_step[rank.calls[call].site] ||
           (walker.hold != walker.end_hold && walker.hold->call <= call);
  };
  while (walker.call < walker.end_call && !is_step(walker.call)) ++walker.call;
  if (walker.call == walker.end_call) return false;
  walker.current = rank.calls[walker.call];
  return true;
}

void Simulator::enter_call(Walker& walker) {
  const Rank& rank = *walker.rank;
  const Call call = walker.current;
  walker.after_call = walker.call + 1;
  while (walker.after_call < walker.end_call && rank.calls[walker.after_call].is(Call::within_mpi))
    ++walker.after_call;

  // The recorder's cost comes off the recorded time, before any scaling.
  const Interval gap{walker.recorded, call.enter};
  const auto length = static_cast<double>(gap.length());
  walker.entered = walker.clock;
  const double own_cost = is_between_threads(trace_, call.site) ? 0 : changes_.recorder_cost;
  if (length > own_cost)
    walker.entered += without_share(computation(walker, gap), own_cost, length) * walker.slowness;
  if (walker.release < walker.end_release) give_releases(walker, call.enter, walker.entered);
  walker.clock = walker.entered;
  walker.stage = Walker::Stage::posting;
  if (walker.is_main && !trace_.has_states && script_.classes[call.site] == FunctionClass::finalize)
    outcome_.ends[walker.number] = whole_nanoseconds(walker.clock);
}

bool Simulator::post_ops(uint32_t actor) {
  Walker& walker = walkers_[actor];
  const Rank& rank = *walker.rank;
  for (; walker.next_post < walker.after_call; ++walker.op, walker.look_at_next_post()) {
    const Op op = rank.ops[walker.op];
    const Envelope& envelope = rank.envelope(op);
    const bool may_start_transfer =
        envelope.peer >= 0 &&
        (envelope.kind == OpKind::send ||
         (envelope.kind == OpKind::receive && envelope.bytes > machine_.between_nodes.eager_limit));
    if (may_start_transfer && links_.is_shared(walker.number, envelope.peer) && !is_next(actor, walker.clock))
      return false;
    post(walker, op, envelope);
    if (!walker.is_probed) states_.pass(walker.first_state + op.id);
  }
  if (!script_.takings.empty() && !post_taken(actor)) return false;
  walker.stage = Walker::Stage::completing;
  return true;
}

bool Simulator::complete_ops(Walker& walker) {
  const Rank& rank = *walker.rank;
  const Completions& completions = *walker.completions;
  uint32_t end = walker.completion;
  if (walker.next_done < walker.after_call)
    for (; end < completions.size() && rank.ops[completions[end]].done < walker.after_call; ++end)
      if (double& ready = states_[walker.first_state + completions[end]].ready; ready < 0) {
        ready = awaited;
        ++walker.pending;
      }
  if (walker.hold != walker.end_hold) await_releases(walker);
  if (walker.pending > 0) return false;
  if (end == walker.completion) return true;
  arrivals_.clear();
  for (; walker.completion < end; ++walker.completion) {
    const Op op = rank.ops[completions[walker.completion]];
    const Envelope& envelope = rank.envelope(op);
    const double ready = states_[walker.first_state + op.id].ready;
    if (!walker.is_probed) states_.pass(walker.first_state + op.id);
    const bool receives = envelope.kind == OpKind::receive && envelope.is_message();
    // What costs nothing and is over changes no clock.
    if (!receives && ready <= walker.clock) continue;
    arrivals_.emplace_back(ready, receives ? links_.between(walker.number, envelope.peer)
                                                 .costs(envelope.bytes)
                                                 .receive_time(static_cast<double>(envelope.bytes))
                                           : 0);
  }
  if (arrivals_.size() > 1) std::ranges::sort(arrivals_);
  for (const auto& [ready, cost] : arrivals_) walker.clock = std::max(walker.clock + cost, ready);
  walker.look_at_next_done();
  return true;
}

void Simulator::leave_call(Walker& walker) {
  const Rank& rank = *walker.rank;
  const Call& call = walker.current;
  const FunctionClass kind = script_.classes[call.site];
  const bool is_before_start = call.leave <= walker.recorded && call.enter < walker.recorded;
  const bool is_held = walker.hold != walker.end_hold && walker.hold->call < walker.after_call;
  const Interval recorded{std::max(call.enter, walker.recorded), call.leave};
  if (call.is(Call::folded) && !trace_.has_states && !is_held) {
    // Polls between pieces of work cost something each. Those of a loop that only spins are waiting.
    const Fold& fold = rank.fold_of(call);
    const auto length = static_cast<double>(std::max<Time>(1, recorded.length()));
    const double busy = std::min(static_cast<double>(fold.busy), length);
    walker.clock += without_share(computation(walker, recorded), busy, length) * walker.slowness;
    if (2 * busy < length) walker.clock += static_cast<double>(fold.count) * machine_.call_overhead;
  } else if (script_.roles[call.site] == DeviceRole::communication) {
    leave_library(walker, call);
  } else if (is_held || (kind != FunctionClass::point_to_point && kind != FunctionClass::completion &&
                         kind != FunctionClass::collective)) {
    leave_unmodelled(walker, call);
  }
  if (changes_.keeps_times && (script_.is_step[call.site] || is_held))
    outcome_.calls[walker.number][walker.call] =
        is_before_start ? Interval{call.enter, call.leave}
                        : Interval{whole_nanoseconds(walker.entered), whole_nanoseconds(walker.clock)};
  walker.recorded =
      std::max(walker.recorded,
               (script_.is_step[call.site] || is_held) && !trace_.has_states ? call.leave : call.enter);
  if (walker.release < walker.end_release) give_releases(walker, walker.recorded, walker.clock);
  walker.call = walker.after_call;
  walker.stage = Walker::Stage::computing;
}

[[gnu::noinline]] void Simulator::end(Walker& walker) {
  walker.stage = Walker::Stage::ended;
  give_releases(walker, INT64_MAX, HUGE_VAL);
  const Rank& rank = *walker.rank;
  const auto reach = [&](Time last) {
    return whole_nanoseconds(walker.clock + computation(walker, {walker.recorded, last}) * walker.slowness);
  };
  const size_t thread = &walker - walkers_.data() - first_walkers_[walker.number];
  if (script_.has_device_roles && rank.threads[thread].is_device &&
      walker.call > rank.threads[thread].first_call &&
      !find_lifetime_call(trace_, rank, FunctionClass::finalize))
    stream_ends_[walker.number] = std::max(stream_ends_[walker.number], reach(last_exit(rank, thread)));
  if (!walker.is_main || outcome_.ends[walker.number] >= 0) return;
  const bool is_outlasted = script_.has_device_roles && last_to_end(rank) > 0 && !rank.main_calls().empty();
  outcome_.ends[walker.number] = reach(trace_.has_states ? trace_.duration
                                       : is_outlasted    ? last_exit(rank, 0)
                                                         : rank.last_seen);
}

}  // namespace rankscope::simulation
