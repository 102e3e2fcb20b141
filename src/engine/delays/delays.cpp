#include "engine/delays/delays.hpp"

#include "base/parallel.hpp"
#include "engine/delays/meetings.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

/// How much longer the late thread spent on each thing than the waiting one, since they last met.
class Excess {
 public:
  explicit Excess(const Timelines& activities) : activities_(activities), tally(activities.all.size()) {}

  void measure(const Timeline& timeline, const Wait& wait, const WaitLink& link) {
    tally.clear();
    activities_.timelines[link.other].tally({link.met, wait.interval.end}, 1, tally, hint_for(link.other));
    timeline.tally({link.met, wait.interval.begin}, -1, tally, own_hint_);
    waiting = mpi = computing = 0;
    for (const uint32_t id : tally.used()) {
      const Activity& activity = activities_.all[id];
      (activity.computes() ? computing : activity.kind == Kind::mpi ? mpi : waiting) += tally[id];
    }
    for (Time* part : {&waiting, &mpi, &computing}) *part = std::max<Time>(*part, 0);
  }

  size_t& hint_for(uint32_t timeline) { return hints_[timeline % hints_.size()]; }

 private:
  const Timelines& activities_;
  std::array<size_t, 64> hints_{};
  size_t own_hint_ = 0;

 public:
  ActivityTimes tally;
  Time waiting = 0, mpi = 0, computing = 0;
};

class Search {
 public:
  Search(const Timelines& activities, const Selection& selection)
      : all_(activities),
        trace_(activities.trace),
        timelines_(activities.timelines),
        selection_(selection),
        links_(timelines_) {}

  Delays run() {
    {
      const Meetings meetings(all_);
      for_each_in_parallel(timelines_.size(), [&](size_t timeline) {
        link_waits(timeline, meetings.before_waits_of(timeline));
      });
    }
    links_.pass_costs_back();
    Delays delays{std::vector<Charges>(trace_.ranks.size()), find_symptoms(all_, links_, selection_)};
    for (const auto& by_rank :
         map_in_parallel(timelines_.size(), [&](size_t timeline) { return charge(timeline); }))
      for (const auto& [rank, charges] : by_rank) delays.charges[rank].add(charges);
    return delays;
  }

 private:
  Time length_of(const Timeline& timeline, const Wait& wait) const {
    const Rank& rank = trace_.ranks[timeline.rank];
    return rank.busy_part(rank.calls[wait.call], wait.interval.length());
  }

  void link_waits(size_t index, const Column<Time>& meetings) {
    const Timeline& timeline = timelines_[index];
    Excess excess(all_);
    std::array<size_t, 64> hints{};
    Time before = 0;
    for (size_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      WaitLink link{.met = meetings[i],
                    .ended = wait.interval.end,
                    .before = before,
                    .cost = static_cast<double>(selected_time(all_, timeline, wait, selection_)),
                    .other = all_.timeline_of(wait.cause)};
      before += length_of(timeline, wait);
      const auto others = timelines_[link.other].waits;
      size_t& hint = hints[link.other % hints.size()];
      const auto ended_by = [&](Time time) {
        return hint = gallop(others.size(), hint, [&](size_t j) { return others[j].interval.end > time; });
      };
      link.first = ended_by(link.met);
      link.end = ended_by(wait.interval.end);
      if (link.first < link.end) {
        link.is_tied = others[link.end - 1].interval.end == link.ended ? 1 : 0;
        excess.measure(timeline, wait, link);
        link.passed_on =
            static_cast<float>(excess.waiting) /
            static_cast<float>(std::max<Time>(1, excess.waiting + excess.mpi + excess.computing));
      }
      links_[index][i] = link;
    }
    links_[index].back() = {.before = before};
  }

  /// Shares `cost` among the activities of one class in which the late thread spent longer.
  void share_out(const Excess& excess, bool computing, const Cost& cost, Charges& charges) const {
    const auto counts = [&](uint32_t id) {
      return excess.tally[id] > 0 && (computing ? all_.all[id].computes() : all_.all[id].kind == Kind::mpi);
    };
    Time total = 0;
    for (const uint32_t id : excess.tally.used()) total += counts(id) ? excess.tally[id] : 0;
    for (const uint32_t id : excess.tally.used())
      if (counts(id))
        charges.by_activity[id].add(
            cost.times(static_cast<double>(excess.tally[id]) / static_cast<double>(total)));
  }

  std::map<int, Charges> charge(size_t index) const {
    const Timeline& timeline = timelines_[index];
    std::map<int, Charges> by_rank;
    Excess excess(all_);
    for (size_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      const WaitLink& link = links_[index][i];
      const Cost cost =
          Cost{link.cost, static_cast<double>(selected_time(all_, timeline, wait, selection_))}.times(
              1.0 - link.passed_on);
      if (cost.all <= 0) continue;
      const Timeline& other = timelines_[link.other];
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
      const double weight = cost.all / own * static_cast<double>(trace_.sample_period);
      charges.add_samples(other.samples_in({link.met, wait.interval.end}), weight);
      charges.add_samples(timeline.samples_in({link.met, wait.interval.begin}), -weight);
    }
    return by_rank;
  }

  const Timelines& all_;
  const Trace& trace_;
  const std::vector<Timeline>& timelines_;
  const Selection& selection_;
  WaitLinks links_;
};

}  // namespace

Delays find_delays(const Timelines& activities, const Selection& selection) {
  return Search(activities, selection).run();
}

}  // namespace rankscope
