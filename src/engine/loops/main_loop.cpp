#include "engine/loops/main_loop.hpp"

#include <map>

#include "base/sharing.hpp"
#include "base/statistics.hpp"
#include "engine/loops/repetition.hpp"

namespace rankscope {
namespace {

constexpr size_t fewest_iterations = 3;
constexpr size_t longest_burst = 64;

/// A site's calls on one rank. They come in bursts of `period`, and a long gap follows call `first_end`.
struct Rhythm {
  std::vector<Time> entries;  ///< on a clock that stands still in MPI, so that waiting does not blur the gaps
  Interval extent;            ///< from the first call to the last
  size_t period = 1;
  size_t first_end = 0;

  Time span() const { return entries.size() < fewest_iterations ? 0 : extent.length(); }
  size_t iterations() const { return (entries.size() - first_end + period - 1) / period; }
  size_t end_of(size_t iteration) const { return first_end + iteration * period; }
};

/// By site.
std::vector<Rhythm> gather(const Trace& trace, const Rank& rank) {
  std::vector<Rhythm> sites(trace.sites.size());
  Time in_mpi = 0;
  for (const Call& call : rank.main_calls()) {
    if (is_regular(call)) {
      Rhythm& site = sites[call.site];
      if (site.entries.empty()) site.extent.begin = call.enter;
      site.extent.end = call.leave;
      site.entries.push_back(call.enter - in_mpi);
    }
    if (trace.is_mpi_call(call) && !call.is(Call::within_mpi))
      in_mpi += rank.busy_part(call, call.leave - call.enter);
  }
  return sites;
}

/// The place in the burst that begins at `first` after which lies two thirds of its time, if there is one.
std::optional<size_t> long_gap(const std::vector<Time>& entries, size_t first, size_t period) {
  const Time whole = entries[first + period] - entries[first];
  for (size_t place = 0; place < period; ++place)
    if (entries[first + place + 1] - entries[first + place] > whole - whole / 3) return place;
  return std::nullopt;
}

/// The longest period in which most bursts have their long gap at one place. A bounded number of bursts vote,
/// in runs of neighbours: evenly spaced ones could all meet a wrong period at the same phase.
void find_period(Rhythm& site) {
  constexpr size_t runs = 8;
  constexpr size_t run_length = 6;
  const size_t gaps = site.entries.size() - 1;
  for (size_t period = std::min(longest_burst, gaps / fewest_iterations); period > 1; --period) {
    const size_t bursts = gaps / period;
    const size_t voters = std::min(bursts, runs * run_length);
    std::vector<size_t> votes(period);
    for (size_t i = 0; i < voters; ++i) {
      const size_t burst = i + i / run_length * ((bursts - voters) / (runs - 1));
      if (const auto place = long_gap(site.entries, burst * period, period)) ++votes[*place];
    }
    const auto winner = std::ranges::max_element(votes);
    if (3 * *winner <= 2 * voters) continue;
    site.period = period;
    site.first_end = winner - votes.begin();
    return;
  }
}

/// The sites that span most of the run and agree on a number of iterations; of several such sets, the
/// busiest.
std::vector<SiteId> loop_sites(std::vector<Rhythm>& sites) {
  Time longest = 0;
  for (const Rhythm& site : sites) longest = std::max(longest, site.span());
  std::map<size_t, std::pair<size_t, std::vector<SiteId>>> by_iterations;
  for (size_t id = 0; id < sites.size(); ++id) {
    if (sites[id].span() <= longest / 2) continue;
    find_period(sites[id]);
    auto& [calls, members] = by_iterations[sites[id].iterations()];
    calls += sites[id].entries.size();
    members.emplace_back(id);
  }
  const auto best =
      std::ranges::max_element(by_iterations, {}, [](const auto& set) { return set.second.first; });
  return best == by_iterations.end() ? std::vector<SiteId>() : best->second.second;
}

/// The site whose burst is the last to end in the middle iteration.
SiteId closing_site(const Rank& rank, const std::vector<Rhythm>& sites, const std::vector<bool>& in_loop) {
  std::vector<size_t> seen(sites.size());
  std::optional<Call> last;
  for (const Call& call : rank.main_calls()) {
    if (!in_loop[call.site] || !is_regular(call)) continue;
    const Rhythm& site = sites[call.site];
    if (seen[call.site]++ == site.end_of(site.iterations() / 2) && (!last || call.leave >= last->leave))
      last = call;
  }
  return last ? last->site : SiteId();
}

/// The first iteration may compute before its first call, so it gets a usual length where there is room.
Time loop_begin(const Rank& rank, const std::vector<bool>& in_loop, const std::vector<Interval>& iterations) {
  std::vector<Time> lengths;
  for (const Interval iteration : std::span(iterations).subspan(1)) lengths.push_back(iteration.length());
  const CallSpan calls = rank.main_calls();
  const auto is_in_loop = [&](const Call& call) { return in_loop[call.site]; };
  const auto last_begin = std::ranges::lower_bound(calls, iterations.back().begin, {}, &Call::enter);
  auto first = std::ranges::find_if(calls, is_in_loop);
  // A site that is also called outside the loop may lead each iteration, as it does the last.
  for (auto twin = std::ranges::find_if(last_begin, calls.end(), is_in_loop);
       first != calls.begin() && twin != last_begin &&
       (*std::ranges::prev(first)).site == (*std::ranges::prev(twin)).site;
       --twin)
    --first;
  Time earliest = 0;
  for (const Call& call : calls) {
    if (first != calls.end() && call.id == (*first).id)
      return std::min(call.enter, std::max(earliest, iterations.front().end - quantile(lengths, 0.5)));
    earliest = std::max(earliest, call.leave < iterations.front().end ? call.leave : call.enter);
  }
  return earliest;
}

/// Empty unless the rank calls the closing site a whole number of times an iteration.
std::vector<Interval> iterations_of(const Rank& rank, SiteId closing, const Rhythm& rhythm,
                                    const std::vector<bool>& in_loop) {
  std::vector<Time> leaves;
  for (const Call& call : rank.main_calls())
    if (call.site == closing && is_regular(call)) leaves.push_back(call.leave);
  if (leaves.empty() || leaves.size() * rhythm.period % rhythm.entries.size() != 0) return {};
  std::vector<Interval> iterations(rhythm.iterations());
  Time begin = 0;
  for (size_t iteration = 0; iteration < iterations.size(); ++iteration) {
    const size_t calls = (rhythm.end_of(iteration) + 1) * leaves.size() / rhythm.entries.size();
    iterations[iteration] = {begin, std::max(begin, leaves[std::max<size_t>(calls, 1) - 1])};
    begin = iterations[iteration].end;
  }
  iterations.front().begin = std::min(iterations.front().end, loop_begin(rank, in_loop, iterations));
  return iterations;
}

/// The rank with the median number of calls, since a master or an idle rank has a rhythm of its own.
std::optional<size_t> reference_rank(const Trace& trace) {
  std::vector<std::pair<size_t, size_t>> counts;
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    if (const size_t calls = trace.ranks[rank].main_calls().size(); calls >= fewest_iterations)
      counts.emplace_back(calls, rank);
  if (counts.empty()) return std::nullopt;
  return quantile(std::move(counts), 0.5, std::greater()).second;
}

/// A rank that shows no trips of its own takes those of the reference.
Visits filled(const Trace& trace, Visits trips, size_t reference) {
  for (size_t rank = 0; rank < trips.size(); ++rank)
    if (trips[rank].empty() && !trace.ranks[rank].calls.empty()) trips[rank] = trips[reference];
  return trips;
}

std::vector<Interval> trips_of(const Rank& rank, std::span<const CallId> calls,
                               const Repetition& repetition) {
  const auto [first, period, count] = repetition;
  std::vector<Interval> trips;
  Time begin = first > 0 ? rank.calls[calls[first - 1]].leave : 0;
  for (size_t trip = 1; trip <= count; ++trip) {
    trips.push_back({begin, std::max(begin, rank.calls[calls[first + trip * period - 1]].leave)});
    begin = trips.back().end;
  }
  // The first trip may compute before its first call, but not for longer than the second one takes.
  trips[0].begin =
      std::min(rank.calls[calls[first]].enter, std::max(trips[0].begin, trips[0].end - trips[1].length()));
  return trips;
}

/// What the trips of an inner loop are to one period of an exact repetition.
enum class Nesting : uint8_t {
  same_loop,  ///< it is mostly one trip over and over, with something extra before or after, such as output
  enclosed,   ///< likewise, but other calls both open and close it
  parts,  ///< no trip fills most of it, as with the levels of a multigrid cycle or the planes of two sweeps
};

Nesting nesting_of(const Rank& rank, std::span<const CallId> period, std::span<const Interval> inner) {
  std::map<std::vector<uint64_t>, size_t> counts;  // of trips, by their signatures
  for (auto first = period.begin(), end = first; first != period.end(); first = end) {
    const auto trip = std::ranges::lower_bound(inner, rank.calls[*first].leave, {}, &Interval::end);
    std::vector<uint64_t> signatures;
    for (; end != period.end() && (trip == inner.end() || rank.calls[*end].leave <= trip->end); ++end)
      signatures.push_back(signature_of(rank, *end));
    ++counts[signatures];
  }
  const auto commonest = std::ranges::max_element(counts, {}, [](const auto& trip) { return trip.second; });
  const std::vector<uint64_t>& usual = commonest->first;
  if (2 * commonest->second * usual.size() <= period.size()) return Nesting::parts;
  const auto is_other = [&](CallId call) { return std::ranges::count(usual, signature_of(rank, call)) == 0; };
  return is_other(period.front()) && is_other(period.back()) ? Nesting::enclosed : Nesting::same_loop;
}

}  // namespace

std::optional<Loop> find_loop_around(const Trace& trace, const std::vector<bool>& wanted) {
  const auto reference = reference_rank(trace);
  if (!reference) return std::nullopt;
  std::vector<Rhythm> sites = gather(trace, trace.ranks[*reference]);
  for (size_t site = 0; site < sites.size(); ++site)
    if (!wanted[site]) sites[site] = {};
  std::vector<bool> in_loop(sites.size());
  for (const SiteId site : loop_sites(sites)) in_loop[site] = true;
  const SiteId closing = closing_site(trace.ranks[*reference], sites, in_loop);
  if (!closing.exists()) return std::nullopt;
  const auto of_rank = [&](size_t rank) {
    return iterations_of(trace.ranks[rank], closing, sites[closing], in_loop);
  };
  return Loop{closing, filled(trace, share_out(trace.ranks.size(), of_rank), *reference)};
}

std::vector<Loop> find_loops(const Trace& trace) {
  std::vector<Loop> loops;
  const auto reference = reference_rank(trace);
  const auto loop_of = [&](Construct construct) {
    std::vector<bool> wanted;
    wanted.reserve(trace.sites.size());
    for (const Site& site : trace.sites)
      wanted.push_back(trace.functions[site.function].construct == construct);
    return find_loop_around(trace, wanted);
  };
  auto busiest = loop_of(Construct::none);
  // Which parallel regions are folded is chance, so they count only where nothing else repeats.
  if (auto regions = !busiest && trace.has_constructs() ? loop_of(Construct::share) : std::nullopt)
    loops.push_back(std::move(*regions));
  if (!reference || !busiest) return loops;
  const Rank& rank = trace.ranks[*reference];
  const std::vector<CallId> calls = regular_calls(trace, rank);
  const std::vector<Interval>& inner = busiest->trips[*reference];
  const auto outer = find_repetition(rank, calls);
  // Steps that merely alternate between two ways are still the steps.
  const auto nesting = outer && 3 * outer->count <= inner.size()
                           ? nesting_of(rank, std::span(calls).subspan(outer->first, outer->period), inner)
                           : Nesting::same_loop;
  if (outer && nesting != Nesting::same_loop) {
    const auto of_rank = [&](size_t number) {
      const std::vector<CallId> own = regular_calls(trace, trace.ranks[number]);
      const auto found = find_repetition(trace.ranks[number], own);
      return found && found->count == outer->count ? trips_of(trace.ranks[number], own, *found)
                                                   : std::vector<Interval>();
    };
    loops.push_back({rank.calls[calls[outer->first + outer->period - 1]].site,
                     filled(trace, share_out(trace.ranks.size(), of_rank), *reference)});
  }
  if (nesting != Nesting::parts) loops.push_back(std::move(*busiest));
  return loops;
}

}  // namespace rankscope
