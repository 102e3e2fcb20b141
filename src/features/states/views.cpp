#include "features/states/views.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "engine/sequences/holding_times.hpp"

namespace rankscope::states {
namespace {

constexpr size_t most_plotted_states = 12;
constexpr size_t holding_bins_a_decade = 4;

/// `occupancies` are by state, and those of these entities.
void rank_occupancies(std::vector<Occupancy>& occupancies, std::span<const Sequence> entities) {
  const auto holdings = sequences::estimate_holding_times(std::array{sequences::NumberedSequences{entities}},
                                                          occupancies.size());
  for (size_t state = 0; state < holdings.size(); ++state)
    occupancies[state].mean_holding = holdings[state].mean;
  std::erase_if(occupancies, [](const Occupancy& occupancy) { return occupancy.visits == 0; });
  occupancies.shrink_to_fit();
  std::ranges::stable_sort(occupancies, std::greater(), &Occupancy::seconds);
  double total = 0;
  for (const Occupancy& occupancy : occupancies) total += occupancy.seconds;
  for (Occupancy& occupancy : occupancies) occupancy.share = total > 0 ? occupancy.seconds / total : 0;
}

std::vector<Occupancy> occupancies_of(const Sequence& sequence, size_t state_count) {
  std::vector<Occupancy> occupancies(state_count);
  for (size_t index = 0; index < sequence.visits.size(); ++index) {
    const StateId state = sequence.visits[index].state;
    if (!state.exists()) continue;
    Occupancy& occupancy = occupancies[state];
    occupancy.state = state;
    occupancy.seconds += seconds(sequence.holding(index));
    ++occupancy.visits;
  }
  rank_occupancies(occupancies, {&sequence, 1});
  return occupancies;
}

/// `count(sequence, add)` calls `add(bin, state, amount)`. A fixed number of parts keeps the sums repeatable.
template <class Count>
ByPlotted sum_by_plotted(const Sequences& all, const Census& census, size_t bins, const Count& count) {
  constexpr size_t parts = 16;
  std::vector<size_t> row_of(all.states.size(), census.plotted.size());
  for (size_t row = 0; row < census.plotted.size(); ++row) row_of[census.plotted[row]] = row;
  auto sums = map_in_parallel(parts, [&](size_t part) {
    ByPlotted sum(census.plotted.size() + 1, std::vector<double>(bins));
    for (size_t entity = part; entity < all.entities.size(); entity += parts)
      count(all.entities[entity],
            [&](size_t bin, StateId state, double amount) { sum[row_of[state]][bin] += amount; });
    return sum;
  });
  for (size_t part = 1; part < parts; ++part)
    for (size_t row = 0; row < sums[0].size(); ++row)
      std::ranges::transform(sums[0][row], sums[part][row], sums[0][row].begin(), std::plus());
  return std::move(sums[0]);
}

}  // namespace

Census take_census(const Sequences& all) {
  Census census{.pooled = std::vector<Occupancy>(all.states.size())};
  if (all.entities.empty()) return census;
  census.by_entity = map_in_parallel(all.entities.size(), [&](size_t entity) {
    return occupancies_of(all.entities[entity], all.states.size());
  });
  census.span = {INT64_MAX, 0};
  for (const Sequence& sequence : all.entities)
    census.span = {std::min(census.span.begin, sequence.visits[0].begin),
                   std::max(census.span.end, sequence.end)};
  for (const std::vector<Occupancy>& occupancies : census.by_entity)
    for (const Occupancy& occupancy : occupancies) {
      Occupancy& sum = census.pooled[occupancy.state];
      sum = {occupancy.state, sum.seconds + occupancy.seconds, sum.visits + occupancy.visits};
      census.visits += occupancy.visits;
    }
  rank_occupancies(census.pooled, all.entities);
  census.plotted.resize(std::min(most_plotted_states, census.pooled.size()));
  for (size_t row = 0; row < census.plotted.size(); ++row) census.plotted[row] = census.pooled[row].state;
  return census;
}

std::vector<StateId> dominant_states(const Sequence& sequence, Interval span, size_t bins) {
  std::vector<StateId> dominant(bins);
  struct Filled {
    size_t bin = 0;
    double part = 0;
  };
  std::vector<Filled> filled;
  for_each_binned(sequence, span, bins, [&](size_t bin, StateId state, double part) {
    if (state >= filled.size()) filled.resize(state + 1);
    filled[state] = {bin, part + (filled[state].bin == bin ? filled[state].part : 0)};
    if (!dominant[bin].exists() || filled[state].part > filled[dominant[bin]].part) dominant[bin] = state;
  });
  return dominant;
}

ByPlotted presence(const Sequences& all, const Census& census, size_t bins) {
  return sum_by_plotted(all, census, bins, [&](const Sequence& sequence, const auto& add) {
    for_each_binned(sequence, census.span, bins, add);
  });
}

ByPlotted cumulative_shares(const Sequences& all, const Census& census, size_t bins) {
  ByPlotted shares = presence(all, census, bins);
  std::vector<double> so_far(shares.size());
  double total = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    for (size_t row = 0; row < shares.size(); ++row) {
      so_far[row] += shares[row][bin];
      total += shares[row][bin];
    }
    for (size_t row = 0; row < shares.size(); ++row) shares[row][bin] = total > 0 ? so_far[row] / total : 0;
  }
  return shares;
}

ByPlotted holding_counts(const Sequences& all, const Census& census) {
  constexpr size_t decades_of_time = 19;
  const auto count = [](const Sequence& sequence, const auto& add) {
    for (size_t index = 0; index < sequence.visits.size(); ++index) {
      if (!sequence.visits[index].state.exists()) continue;
      const auto held = static_cast<double>(sequence.holding(index));
      add(held > 0 ? 1 + static_cast<size_t>(std::log10(held) * holding_bins_a_decade) : 0,
          sequence.visits[index].state, 1);
    }
  };
  return sum_by_plotted(all, census, 1 + decades_of_time * holding_bins_a_decade, count);
}

double holding_edge(size_t bin) {
  return bin == 0 ? 0 : std::pow(10, static_cast<double>(bin - 1) / holding_bins_a_decade) / 1e9;
}

}  // namespace rankscope::states
