#include "engine/loops/main_loop.hpp"

#include "base/sharing.hpp"
#include "base/statistics.hpp"
#include "engine/loops/code_loops.hpp"
#include "engine/loops/nesting.hpp"

namespace rankscope {
namespace {

/// The rank with the median number of calls, since a master or an idle rank has a rhythm of its own.
std::optional<size_t> reference_rank(const Trace& trace) {
  std::vector<std::pair<size_t, size_t>> counts;
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    if (const size_t calls = trace.ranks[rank].main_calls().size(); calls >= fewest_trips)
      counts.emplace_back(calls, rank);
  if (counts.empty()) return std::nullopt;
  return quantile(std::move(counts), 0.5, std::greater()).second;
}

/// The first trip of a visit may compute before its first call, so it gets a usual length where there is
/// room.
std::vector<Interval> intervals_of(const CallSequence& sequence, const Trips& trips) {
  std::vector<Interval> intervals;
  intervals.reserve(trips.ends.size());
  for (Time begin = 0; const uint32_t end : trips.ends)
    begin = intervals.emplace_back(Interval{begin, std::max(begin, sequence.at(end).leave)}).end;
  constexpr size_t enough = 10'000;
  std::vector<Time> lengths;
  for (size_t trip = 1; trip < intervals.size(); trip += 1 + intervals.size() / enough)
    lengths.push_back(intervals[trip].length());
  const Time usual = quantile(std::move(lengths), 0.5);
  const auto shorten = [&](size_t place) {
    Interval& first = intervals[std::ranges::lower_bound(trips.ends, place) - trips.ends.begin()];
    const Time enter = sequence.at(place).enter;
    if (place > 0) {
      const Call before = sequence.at(place - 1);
      first.begin = std::max(first.begin, before.leave <= enter ? before.leave : before.enter);
    }
    first.begin = std::max(first.begin, std::min(enter, first.end - usual));
  };
  shorten(trips.begin);
  std::ranges::for_each(trips.returns, shorten);
  return intervals;
}

std::vector<size_t> count_by_site(const CallSequence& sequence) {
  std::vector<size_t> counts(sequence.trace.sites.size());
  for (const SiteId site : sequence.sites) ++counts[site];
  return counts;
}

/// Finds one rank's calls on another, if that calls their sites in proportion.
class Transfer {
 public:
  Transfer(const CallSequence& from, std::span<const size_t> counts, const CallSequence& to)
      : from_(from), to_(to), theirs_(counts), own_(count_by_site(to)) {}

  std::optional<Trips> of(const Trips& trips) const {
    auto ends = find(trips.ends, Side::after);
    auto returns = find(trips.returns, Side::before);
    if (!ends || !returns || (!returns->empty() && returns->back() > ends->back())) return std::nullopt;
    const auto begin = find({static_cast<uint32_t>(trips.begin)}, Side::before);
    const size_t first =
        begin && begin->front() <= ends->front() ? begin->front() : begin_of_first(to_, *ends);
    return Trips{.begin = first, .ends = std::move(*ends), .returns = std::move(*returns)};
  }

 private:
  /// Where the boundary lies that a call stands for.
  enum class Side : uint8_t { before, after };

  std::optional<Places> find(const Places& places, Side side) const {
    const size_t before = side == Side::before ? 1 : 0;
    std::vector<size_t> their_calls(own_.size()), own_calls(own_.size());
    Places same;
    same.reserve(places.size());
    for (size_t theirs = 0, own = 0; const uint32_t place : places) {
      while (theirs <= place) ++their_calls[from_.sites[theirs++]];
      const SiteId site = from_.sites[place];
      const size_t scaled = (their_calls[site] - before) * own_[site];
      const size_t wanted = scaled / theirs_[site] + before;
      if (own_[site] == 0 || scaled % theirs_[site] != 0 || own_calls[site] >= wanted) return std::nullopt;
      while (own_calls[site] < wanted) ++own_calls[to_.sites[own++]];
      same.push_back(own - 1);
    }
    return same;
  }

  const CallSequence &from_, &to_;
  std::span<const size_t> theirs_;
  std::vector<size_t> own_;
};

SiteId usual_closer(const CallSequence& sequence, const Trips& trips) {
  std::vector<size_t> counts(sequence.trace.sites.size());
  for (const uint32_t end : trips.ends) ++counts[sequence.sites[end]];
  return SiteId(std::ranges::max_element(counts) - counts.begin());
}

/// A rank that shows no trips of its own takes those of the reference.
Loop on_all_ranks(const Trace& trace, const CallSequence& reference, Construct construct,
                  const Trips& trips) {
  const std::vector<size_t> counts = count_by_site(reference);
  Visits visits = share_out(trace.ranks.size(), [&](size_t rank) {
    if (&trace.ranks[rank] == &reference.rank) return intervals_of(reference, trips);
    const CallSequence own(trace, trace.ranks[rank], construct);
    const auto same = Transfer(reference, counts, own).of(trips);
    return same ? intervals_of(own, *same) : std::vector<Interval>();
  });
  Loop loop{usual_closer(reference, trips),
            trips.parent,
            std::move(visits),
            trips.function,
            trips.may_be_more,
            trips.unseen_in};
  const auto number = static_cast<int>(&reference.rank - trace.ranks.data());
  for (size_t rank = 0; rank < loop.trips.size(); ++rank) {
    if (!loop.trips[rank].empty() || trace.ranks[rank].calls.empty()) continue;
    loop.trips[rank] = loop.trips[number];
    loop.rank = number;
  }
  // Any thread may make the calls, as in `omp single`.
  for (const Thread& thread : std::span(reference.rank.threads).subspan(1))
    if (const CallSpan calls = reference.rank.calls_of(thread);
        construct == Construct::none && std::ranges::find(calls, loop.site, &Call::site) != calls.end())
      loop.may_be_more = true;
  return loop;
}

/// `find` makes loops of the levels that the `wanted` sites give.
template <class Find>
std::vector<Loop> search(const Trace& trace, const std::vector<bool>& wanted, const Find& find) {
  const auto rank = reference_rank(trace);
  std::vector<Loop> loops;
  // Which parallel regions are folded is chance, so they count only where nothing else repeats.
  for (const Construct construct : {Construct::none, Construct::share}) {
    if (!rank || !loops.empty()) break;
    const CallSequence sequence(trace, trace.ranks[*rank], construct);
    std::vector<Level> levels = group_into_levels(sequence, find_rhythms(sequence, wanted));
    if (levels.empty()) continue;
    // That chance makes levels of its own, so only the largest block of regions is trusted.
    if (construct == Construct::share)
      levels = {std::ranges::max(levels, {}, [](const Level& level) {
        return std::ranges::count_if(level.members,
                                     [](const Rhythm& one) { return one.is_whole_site && !one.is_burst; });
      })};
    for (const Trips& trips : find(sequence, levels))
      loops.push_back(on_all_ranks(trace, sequence, construct, trips));
  }
  return loops;
}

const Rank* rank_with_nest(const Trace& trace) {
  const auto rank =
      std::ranges::find_if(trace.ranks, [](const Rank& one) { return !one.nest.loops.empty(); });
  return rank != trace.ranks.end() ? &*rank : nullptr;
}

/// That of the first loop, in the time for which the usual rank has MPI.
double share_of_run(const Trace& trace, const std::vector<Loop>& loops) {
  if (loops.empty()) return 0;
  const size_t number = reference_rank(trace).value_or(0);
  const Rank& rank = trace.ranks[number];
  const auto init = find_lifetime_call(trace, rank, FunctionClass::init);
  const auto finalize = find_lifetime_call(trace, rank, FunctionClass::finalize);
  const Time run = (finalize ? finalize->enter : rank.last_seen) - (init ? init->leave : 0);
  const std::vector<Interval>& trips = loops.front().trips[number];
  return trips.empty() ? 0
                       : seconds(trips.back().end - trips.front().begin) / seconds(std::max<Time>(run, 1));
}

}  // namespace

std::vector<Loop> find_loops(const Trace& trace, size_t most) {
  std::vector<Loop> in_code;
  if (const Rank* rank = rank_with_nest(trace)) {
    const CallSequence sequence(trace, *rank, Construct::none);
    for (const Trips& trips : loops_in_code(sequence, most))
      in_code.push_back(on_all_ranks(trace, sequence, Construct::none, trips));
  }
  // The main loop may not be in the machine code: a script may drive it, or the compiler may have undone it.
  const double share = share_of_run(trace, in_code);
  if (share > 0.5) return in_code;
  std::vector<Loop> by_order =
      search(trace, {}, [&](const CallSequence& sequence, const std::vector<Level>& levels) {
        return nest_loops(sequence, levels, most);
      });
  // Something repeats by chance in any run.
  constexpr double least = 0.05;
  return share_of_run(trace, by_order) > std::max(least, 2 * share) ? std::move(by_order)
                                                                    : std::move(in_code);
}

std::optional<Loop> find_loop_around(const Trace& trace, const std::vector<bool>& wanted,
                                     const std::string& function) {
  if (const Rank* rank = rank_with_nest(trace)) {
    const CallSequence sequence(trace, *rank, Construct::none);
    if (const auto trips = loop_in_code(sequence, wanted, function))
      return on_all_ranks(trace, sequence, Construct::none, *trips);
  }
  std::vector<Loop> loops =
      search(trace, wanted, [](const CallSequence& sequence, const std::vector<Level>& levels) {
        const auto calls = [](const Level& level) {
          return level.leader().is_burst
                     ? 0
                     : level.size() * std::ranges::count(level.members, true, &Rhythm::is_whole_site);
        };
        return std::array{trips_of(sequence, *std::ranges::max_element(levels, {}, calls))};
      });
  return loops.empty() ? std::nullopt : std::optional(std::move(loops.front()));
}

}  // namespace rankscope
