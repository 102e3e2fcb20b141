#include "engine/loops/bursts.hpp"

#include <numeric>

#include "base/statistics.hpp"

namespace rankscope {
namespace {

/// Less than this between two calls is no computation to speak of.
constexpr Time moment = 10'000;

/// The distance at which the longest gaps usually come.
size_t spacing_of_longest(std::span<const Time> gaps) {
  std::array<Time, fewest_trips> longest{};
  std::ranges::partial_sort_copy(gaps, longest, std::greater());
  std::vector<size_t> spacings;
  for (size_t at = 0, last = 0; at < gaps.size(); ++at)
    if (2 * gaps[at] > longest.back()) spacings.push_back(at - std::exchange(last, at));
  return spacings.empty() ? 0 : quantile(std::move(spacings), 0.5);
}

/// The place in each period of the gap that usually holds two thirds of its time and has no rival, if there
/// is one. A bounded number of periods vote, in runs of neighbours: evenly spaced ones could all meet a wrong
/// period at the same phase.
std::optional<size_t> place_of_long_gap(std::span<const Time> gaps, size_t period) {
  constexpr size_t runs = 8;
  constexpr size_t run_length = 6;
  const size_t periods = gaps.size() / period;
  const size_t voters = std::min(periods, runs * run_length);
  std::vector<size_t> votes(period);
  for (size_t i = 0; i < voters; ++i) {
    const auto own = gaps.subspan((i + i / run_length * ((periods - voters) / (runs - 1))) * period, period);
    const auto longest = std::ranges::max_element(own);
    if (*longest > moment && 3 * *longest > 2 * std::reduce(own.begin(), own.end()) &&
        std::ranges::count_if(own, [&](Time gap) { return 4 * gap > *longest; }) == 1)
      ++votes[longest - own.begin()];
  }
  const auto winner = std::ranges::max_element(votes);
  return 3 * *winner > 2 * voters ? std::optional(winner - votes.begin()) : std::nullopt;
}

}  // namespace

std::vector<Time> computation_before(const CallSequence& sequence) {
  const auto& [trace, rank, calls, sites] = sequence;
  std::vector<Time> clock;
  clock.reserve(calls.size());
  Time in_mpi = 0, last = 0, sum = 0;
  for (const Call& call : rank.main_calls()) {
    if (clock.size() < calls.size() && call.id == calls[clock.size()]) {
      const Time gap = call.enter - in_mpi - std::exchange(last, call.enter - in_mpi);
      clock.push_back(sum += std::max<Time>(0, gap - moment));
    }
    if (trace.is_mpi_call(call) && !call.is(Call::within_mpi))
      in_mpi += rank.busy_part(call, call.leave - call.enter);
  }
  return clock;
}

Places ends_of_bursts(const Places& places, std::span<const Time> computation) {
  std::vector<Time> gaps;
  for (size_t i = 1; i < places.size(); ++i)
    gaps.push_back(computation[places[i]] - computation[places[i - 1]]);
  constexpr size_t all_tried_up_to = 64;
  for (size_t period = std::max(spacing_of_longest(gaps), all_tried_up_to); period > 1;
       period = std::min(period - 1, all_tried_up_to)) {
    if (period * fewest_trips > gaps.size()) continue;
    if (const auto first = place_of_long_gap(gaps, period)) {
      Places ends;
      for (size_t i = *first; i < places.size(); i += period) ends.push_back(places[i]);
      return ends;
    }
  }
  return {};
}

}  // namespace rankscope
