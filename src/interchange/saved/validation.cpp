#include "interchange/saved/validation.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope::saved {
namespace {

constexpr Time latest_saved_time = Time{1} << 61;

bool is_saved_time(Time time) { return time >= 0 && time <= latest_saved_time; }
bool is_saved_interval(Interval interval) {
  return is_saved_time(interval.begin) && is_saved_time(interval.end);
}

template <class Tag>
bool is_none_or_below(Id<Tag> id, size_t count) {
  return !id.exists() || id < count;
}

class Validator {
 public:
  Validator(std::string place, const Trace& trace) : place_(std::move(place)), trace_(trace) {}

  void check_run() const {
    require(!trace_.ranks.empty() && !trace_.locations.empty() && !trace_.communicators.empty(), "table");
    require(is_saved_time(trace_.duration) && is_saved_time(trace_.sample_period), "duration");
    each(trace_.functions, "function", [](const Function& row) {
      return row.kind <= FunctionClass::local && row.paradigm <= Paradigm::device &&
             row.construct <= Construct::idle && row.role <= DeviceRole::synchronise_all;
    });
    each(trace_.sites, "site", [&](const Site& site) {
      return site.function < trace_.functions.size() && site.location < trace_.locations.size() &&
             is_none_or_below(site.callers, trace_.frames.size()) &&
             is_none_or_below(site.through, trace_.frames.size()) &&
             is_none_or_below(site.of_all_stages, trace_.sites.size());
    });
    each(trace_.frames, "frame", [&](const Frame& frame) {
      return is_none_or_below(frame.parent, &frame - trace_.frames.data()) &&
             frame.location < trace_.locations.size();
    });
    each(trace_.phases, "phase",
         [&](const Phase& phase) { return is_none_or_below(phase.parent, &phase - trace_.phases.data()); });
    for (const std::vector<int>& group : trace_.groups)
      each(group, "member of a group", [&](int member) { return member == outside_job || is_rank(member); });
    each(trace_.communicators, "communicator", [&](const Communicator& row) {
      return std::max(row.group, row.other_group) < trace_.groups.size();
    });
  }

  void check_nest(const Nest& nest) const {
    each(nest.loops, "loop", [&](const Nest::Loop& loop) {
      return loop.parent < std::max<ptrdiff_t>(1, &loop - nest.loops.data()) &&
             loop.fence <= Nest::Fence::sure;
    });
    each(nest.passages, "passage",
         [&](const Nest::Passage& row) { return std::max(row.loop, row.kept) < nest.loops.size(); });
    each(nest.by_call, "passage to a call", [&](uint32_t passage) { return passage < nest.passages.size(); });
  }

  void check_rank(const Rank& rank) const {
    check_nest(rank.nest);
    require(rank.ending <= Ending::missing && is_saved_time(rank.last_seen) &&
                is_none_or_below(rank.crash_location, trace_.locations.size()),
            "ending");
    check_threads(rank);
    for (const Thread& thread : rank.threads) check_calls(rank.calls_of(thread));
    check_folds(rank);
    each(rank.repeats, "count of calls", [](const Repeat& row) { return row.count <= uint64_t{1} << 40; });
    check_operations(rank);
    check_collectives(rank);
    check_marks(rank);
  }

  /// Once every rank is sound in itself.
  void check_links(int number, const Rank& rank) const {
    each(rank.ops, "link of an operation", [&](const Op& op) {
      if (!op.link.exists()) return true;
      const Envelope& own = rank.envelope(op);
      if (is_collective(own.kind))
        return op.link < rank.collectives.size() && rank.collectives[op.link].op == op.id;
      if (own.peer < 0 || op.link >= trace_.ranks[own.peer].ops.size()) return false;
      const Op& partner = trace_.op({own.peer, op.link});
      const Envelope& other = trace_.ranks[own.peer].envelope(partner);
      if (other.peer != number) return false;
      if (own.kind == OpKind::probe) return other.kind == OpKind::send;
      if (own.kind == OpKind::epoch_begin) return other.kind == own.kind && partner.link == op.id;
      return partner.link == op.id && std::min(own.kind, other.kind) == OpKind::send &&
             std::max(own.kind, other.kind) == OpKind::receive;
    });
    each(rank.dependencies, "dependency", [&](const Dependency& row) {
      return row.call < rank.calls.size() && static_cast<size_t>(row.kind) < wait_kind_count &&
             is_rank(row.release.rank) && row.release.call < trace_.ranks[row.release.rank].calls.size();
    });
    require(std::ranges::is_sorted(rank.dependencies, std::less(), &Dependency::call),
            "order of dependencies");
    each(rank.flows, "flow", [&](const Flow& flow) {
      return flow.from < rank.calls.size() && is_rank(flow.to_rank) &&
             flow.to < trace_.ranks[flow.to_rank].calls.size();
    });
  }

 private:
  void require(bool holds, const char* what) const {
    if (!holds) throw Error("{}: holds an impossible {}; save it again", place_, what);
  }

  template <class Rows, class Rule>
  void each(const Rows& rows, const char* what, const Rule& rule) const {
    require(std::ranges::all_of(rows, rule), what);
  }

  bool is_rank(int number) const { return number >= 0 && number < std::ssize(trace_.ranks); }

  void check_threads(const Rank& rank) const {
    uint32_t calls = 0;
    uint32_t ops = 0;
    for (const Thread& thread : rank.threads) {
      require(thread.first_call == calls && thread.end_call >= calls && thread.first_op == ops &&
                  thread.end_op >= ops,
              "thread");
      require(thread.seat < rank.threads.size() && (thread.seat == 0 || &thread != rank.threads.data()),
              "seat");
      require(thread.descheduled >= 0 && thread.descheduled <= 1, "share");
      each(thread.needs, "thread", [&](uint32_t other) { return other < rank.threads.size(); });
      calls = thread.end_call;
      ops = thread.end_op;
    }
    require(calls == rank.calls.size() && ops == rank.ops.size(), "thread");
  }

  void check_calls(CallSpan calls) const {
    std::vector<Time> leaves;
    Time now = 0;
    for (const Call& call : calls) {
      for (; leaves.size() > call.depth; leaves.pop_back()) now = leaves.back();
      require(call.site < trace_.sites.size() && call.depth == leaves.size() && call.enter >= now &&
                  call.leave >= call.enter &&
                  call.leave <= (leaves.empty() ? latest_saved_time : leaves.back()),
              "call");
      now = call.enter;
      leaves.push_back(call.leave);
    }
  }

  void check_folds(const Rank& rank) const {
    const Fold* fold = rank.folds.begin();
    for (const Call& call : rank.calls) {
      if (!call.is(Call::folded)) continue;
      require(fold != rank.folds.end() && fold->call == call.id && fold->run <= fold->call &&
                  rank.calls[fold->run].is(Call::folded) && is_saved_time(fold->busy),
              "run of polls");
      ++fold;
    }
    require(fold == rank.folds.end(), "run of polls");
  }

  void check_operations(const Rank& rank) const {
    each(rank.envelopes, "envelope", [&](const Envelope& row) {
      const bool needs_communicator = row.is_message() || is_collective(row.kind);
      return row.kind <= OpKind::last && row.peer < std::ssize(trace_.ranks) &&
             (row.communicator < trace_.communicators.size() ||
              (!row.communicator.exists() && !needs_communicator)) &&
             (row.kind != OpKind::file_access || row.tag <= std::ssize(trace_.files));
    });
    for (const Thread& thread : rank.threads)
      each(rank.ops.span(thread.first_op, thread.end_op), "operation", [&](const Op& op) {
        return op.post >= thread.first_call && op.post < thread.end_call &&
               is_none_or_below(op.done, rank.calls.size()) && op.envelope < rank.envelopes.size();
      });
    each(rank.awaits, "awaited operation", [&](const Await& row) {
      return row.call < rank.calls.size() && row.op + uint64_t{row.count} <= rank.ops.size() &&
             row.count > 0 && is_none_or_below(row.until, rank.calls.size());
    });
    each(rank.readiness, "partition",
         [&](const Readiness& row) { return row.op < rank.ops.size() && row.call < rank.calls.size(); });
    require(std::ranges::is_sorted(rank.awaits, std::less(), &Await::call), "order of awaited operations");
  }

  void check_collectives(const Rank& rank) const {
    each(std::views::iota(size_t{0}, rank.collectives.size()), "collective", [&](size_t row) {
      const Participation part = rank.collectives[row];
      return part.op < rank.ops.size() && is_collective(rank.envelope(rank.ops[part.op]).kind) &&
             rank.ops[part.op].link == row;
    });
    const auto place = [&](const Participation& part) {
      return std::pair<uint32_t, uint32_t>(rank.envelope(rank.ops[part.op]).communicator, part.instance);
    };
    require(
        std::ranges::adjacent_find(rank.collectives, std::greater_equal(), place) == rank.collectives.end(),
        "order of collectives");
    each(rank.neighbourhoods, "neighbourhood", [&](const Neighbourhood& row) {
      return row.communicator < trace_.communicators.size() &&
             std::ranges::all_of(row.sources, [&](int source) { return source < std::ssize(trace_.ranks); });
    });
  }

  void check_marks(const Rank& rank) const {
    each(rank.readings, "reading", [&](const Reading& row) {
      return is_saved_time(row.time) && row.metric < trace_.metrics.size() &&
             is_none_or_below(row.frame, trace_.frames.size());
    });
    each(rank.samples, "sample",
         [&](const Sample& row) { return is_saved_time(row.time) && row.frame < trace_.frames.size(); });
    each(rank.phases, "visit to a phase", [&](const PhaseVisit& row) {
      return is_saved_interval(row.interval) && row.phase < trace_.phases.size();
    });
    each(rank.raw_streams, "stream", [](const RawStream& row) {
      return !resources::is_derived(row) && std::ranges::all_of(row.times, is_saved_time);
    });
    each(rank.pauses, "pause", is_saved_interval);
    each(rank.running, "state", is_saved_interval);
  }

  std::string place_;
  const Trace& trace_;
};

}  // namespace

void validate(const std::string& name, const Trace& trace) {
  const auto of_rank = [&](size_t rank) { return Validator(fmt::format("{}: rank {}", name, rank), trace); };
  Validator(name, trace).check_run();
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) { of_rank(rank).check_rank(trace.ranks[rank]); });
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) {
    of_rank(rank).check_links(static_cast<int>(rank), trace.ranks[rank]);
  });
  size_t parts = 0;
  for (const Rank& rank : trace.ranks) parts += rank.collectives.size();
  for (const Rank& rank : trace.ranks)
    if (std::ranges::any_of(rank.collectives,
                            [&](const Participation& part) { return part.instance >= parts; }))
      throw Error("{}: holds an impossible number of a collective; save it again", name);
}

}  // namespace rankscope::saved
