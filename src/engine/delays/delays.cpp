#include "engine/delays/delays.hpp"

#include "engine/delays/excess.hpp"

namespace rankscope {
namespace {

/// Charges the selected waiting to what the late threads did.
class Charging {
 public:
  Charging(const Chains& chains, const Selection& selection, const WaitFilter& counts)
      : timelines_(chains.timelines),
        links_(chains.links),
        selection_(selection),
        counts_(counts),
        costs_(links_.size()) {
    for_each_in_parallel(timelines_.threads.size(), [&](size_t index) {
      const Timeline& timeline = timelines_.threads[index];
      for (size_t i = 0; i < timeline.waits.size(); ++i)
        costs_[links_.place_of(index, i)] = selected(timeline, timeline.waits[i]);
    });
    links_.pass_back(costs_);
  }

  /// By the rank that is charged for one timeline's waits.
  std::map<int, Charges> charge(size_t index) const {
    const Timeline& timeline = timelines_.threads[index];
    std::map<int, Charges> by_rank;
    Excess excess(timelines_);
    for (size_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      const WaitLink& link = links_[index][i];
      const double whole = costs_[links_.place_of(index, i)];
      const Cost cost =
          Cost{whole, selected(timeline, wait), {whole, wait.interval}}.times(1.0 - link.passed_on);
      if (cost.all <= 0) continue;
      const Timeline& other = timelines_.threads[link.other];
      Charges& charges = by_rank[other.rank];
      excess.measure(timeline, wait, link);
      const auto own = static_cast<double>(excess.mpi + excess.computing);
      if (own == 0) {  // it was in a wait that outlasted this one
        excess.tally.clear();
        other.tally({wait.interval.end - 1, wait.interval.end}, 1, excess.tally, excess.hint_for(link.other));
        charges.by_activity[excess.tally.used().front()].add(cost);
        continue;
      }
      if (excess.mpi > 0)
        share_out(excess, false, cost.times(static_cast<double>(excess.mpi) / own), charges);
      if (excess.computing == 0) continue;
      share_out(excess, true, cost.times(static_cast<double>(excess.computing) / own), charges);
      // Taking a sample holds a thread up, so one that is only just late was often sampled for that very
      // reason.
      constexpr Time longest_interruption = 200'000;
      if (excess.computing < std::min(longest_interruption, (wait.interval.end - link.met) / 10)) continue;
      const double weight = cost.all / own * static_cast<double>(timelines_.trace.sample_period);
      charges.add_samples(other.samples_in({link.met, wait.interval.end}), weight, cost.peak);
      charges.add_samples(timeline.samples_in({link.met, wait.interval.begin}), -weight);
    }
    return by_rank;
  }

 private:
  double selected(const Timeline& timeline, const Wait& wait) const {
    return static_cast<double>(selected_time(timelines_, timeline, wait, selection_, counts_));
  }

  /// Shares `cost` among the activities of one class in which the late thread spent longer.
  void share_out(const Excess& excess, bool computing, const Cost& cost, Charges& charges) const {
    const auto counts = [&](uint32_t id) {
      return excess.tally[id] > 0 &&
             (computing ? timelines_.activities[id].computes() : timelines_.activities[id].is_in_library());
    };
    Time total = 0;
    for (const uint32_t id : excess.tally.used()) total += counts(id) ? excess.tally[id] : 0;
    for (const uint32_t id : excess.tally.used())
      if (counts(id))
        charges.by_activity[id].add(
            cost.times(static_cast<double>(excess.tally[id]) / static_cast<double>(total)));
  }

  const Timelines& timelines_;
  const WaitLinks& links_;
  const Selection& selection_;
  const WaitFilter& counts_;
  std::vector<double> costs_;  ///< by place: a wait's selected time, and that of the waits that it caused
};

}  // namespace

Delays::Delays(const Engine& engine, const Selection& selection, const WaitFilter& counts)
    : charges(engine.trace.ranks.size()), symptoms(find_symptoms(engine.get<Chains>(), selection, counts)) {
  const Chains& chains = engine.get<Chains>();
  const Charging charging(chains, selection, counts);
  for (const auto& by_rank :
       map_in_parallel(chains.links.timelines(), [&](size_t index) { return charging.charge(index); }))
    for (const auto& [rank, charged] : by_rank) charges[rank].add(charged);
}

RankDelays::RankDelays(const Engine& engine, const Selection& selection)
    : Delays(engine, selection,
             [&](SiteId site, WaitKind) { return !is_between_threads(engine.trace, site); }) {}

}  // namespace rankscope
