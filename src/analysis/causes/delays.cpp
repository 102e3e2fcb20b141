#include "analysis/causes/delays.hpp"

#include <queue>

#include "analysis/causes/meetings.hpp"
#include "base/parallel.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

/// What is known about one wait.
struct Link {
  Time met = 0;         ///< when the two threads were last in step
  Time before = 0;      ///< all the lane's waiting before this one
  double cost = 0;      ///< its own selected time, and then also that of the waits which it caused
  double inflow = 0;    ///< change, from here backwards, in the cost that each nanosecond of waiting takes on
  float passed_on = 0;  ///< the share that is due to the other thread's own waits
  uint32_t other = 0;   ///< that thread's lane
  uint32_t first = 0, end = 0;  ///< those waits
};

/// How much longer the late thread spent on each thing than the waiting one, since they last met.
class Excess {
 public:
  explicit Excess(const Activities& activities) : activities_(activities), tally(activities.all.size()) {}

  void measure(const Lane& lane, const Wait& wait, const Link& link) {
    tally.clear();
    activities_.lanes[link.other].tally({link.met, wait.interval.end}, 1, tally, hint_for(link.other));
    lane.tally({link.met, wait.interval.begin}, -1, tally, own_hint_);
    waiting = mpi = computing = 0;
    for (const uint32_t id : tally.used()) {
      const Activity& activity = activities_.all[id];
      (activity.computes() ? computing : activity.kind == Kind::mpi ? mpi : waiting) += tally[id];
    }
    for (Time* part : {&waiting, &mpi, &computing}) *part = std::max<Time>(*part, 0);
  }

  size_t& hint_for(uint32_t lane) { return hints_[lane % hints_.size()]; }

 private:
  const Activities& activities_;
  std::array<size_t, 64> hints_{};
  size_t own_hint_ = 0;

 public:
  ActivityTimes tally;
  Time waiting = 0, mpi = 0, computing = 0;
};

class Search {
 public:
  Search(const Activities& activities, const Selection& selection)
      : all_(activities),
        trace_(activities.trace),
        lanes_(activities.lanes),
        selection_(selection),
        links_(lanes_.size()) {}

  Delays run() {
    {
      const Meetings meetings(all_);
      for_each_in_parallel(lanes_.size(),
                           [&](size_t lane) { link_waits(lane, meetings.before_waits_of(lane)); });
    }
    Delays delays{std::vector<Charges>(trace_.ranks.size()), find_symptoms(pass_costs_back())};
    for (const auto& by_rank : map_in_parallel(lanes_.size(), [&](size_t lane) { return charge(lane); }))
      for (const auto& [rank, charges] : by_rank) delays.charges[rank].add(charges);
    return delays;
  }

 private:
  Time length_of(const Lane& lane, const Wait& wait) const {
    const Rank& rank = trace_.ranks[lane.rank];
    return rank.busy_part(rank.calls[wait.call], wait.interval.length());
  }

  Time selected(const Lane& lane, const Wait& wait) const {
    return selection_.has_rank(lane.rank) ? time_lost(trace_.ranks[lane.rank], lane.rank, wait, selection_)
                                          : 0;
  }

  void link_waits(size_t index, const Column<Time>& meetings) {
    const Lane& lane = lanes_[index];
    Excess excess(all_);
    std::array<size_t, 64> hints{};
    Time before = 0;
    links_[index].reserve(lane.waits.size() + 1);
    for (size_t i = 0; i < lane.waits.size(); ++i) {
      const Wait& wait = lane.waits[i];
      Link link{.met = meetings[i],
                .before = before,
                .cost = static_cast<double>(selected(lane, wait)),
                .other = all_.lane_of(wait.cause)};
      before += length_of(lane, wait);
      const auto others = lanes_[link.other].waits;
      size_t& hint = hints[link.other % hints.size()];
      const auto ended_by = [&](Time time) {
        return hint = gallop(others.size(), hint, [&](size_t j) { return others[j].interval.end > time; });
      };
      link.first = ended_by(link.met);
      link.end = ended_by(wait.interval.end);
      if (link.first < link.end) {
        excess.measure(lane, wait, link);
        link.passed_on =
            static_cast<float>(excess.waiting) /
            static_cast<float>(std::max<Time>(1, excess.waiting + excess.mpi + excess.computing));
      }
      links_[index].push_back(link);
    }
    links_[index].push_back({.before = before});
  }

  /// Among waits that end at the same moment, those further down a chain go first.
  int tie_depth(uint32_t lane, uint32_t index) const {
    constexpr int deepest = 256;
    const Time end = lanes_[lane].waits[index].interval.end;
    int depth = 0;
    for (const Link* link = &links_[lane][index];
         depth < deepest && link->passed_on > 0 &&
         lanes_[link->other].waits[link->end - 1].interval.end == end;
         ++depth)
      link = &links_[link->other][link->end - 1];
    return depth;
  }

  /// From the last wait to the first. Gives the lanes in the order in which their waits were taken.
  Column<uint32_t> pass_costs_back() {
    std::vector<uint32_t> left(lanes_.size());
    std::vector<double> rates(lanes_.size());
    std::priority_queue<std::tuple<Time, int, uint32_t>> latest;
    const auto push_next = [&](uint32_t lane) {
      if (left[lane] > 0)
        latest.emplace(lanes_[lane].waits[left[lane] - 1].interval.end, tie_depth(lane, left[lane] - 1),
                       lane);
    };
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane) {
      left[lane] = lanes_[lane].waits.size();
      push_next(lane);
    }
    Column<uint32_t> order;
    for (; !latest.empty(); push_next(order.back())) {
      const uint32_t lane = std::get<2>(latest.top());
      latest.pop();
      order.push_back(lane);
      const uint32_t index = --left[lane];
      Link& link = links_[lane][index];
      rates[lane] += link.inflow;
      link.cost +=
          std::max(0.0, rates[lane]) * static_cast<double>(links_[lane][index + 1].before - link.before);
      Column<Link>& others = links_[link.other];
      link.end = std::max(link.first, std::min(link.end, left[link.other]));
      const Time length = others[link.end].before - others[link.first].before;
      if (length == 0) link.passed_on = 0;
      if (link.passed_on == 0) continue;
      const double rate = link.cost * link.passed_on / static_cast<double>(length);
      others[link.end - 1].inflow += rate;
      if (link.first > 0) others[link.first - 1].inflow -= rate;
    }
    return order;
  }

  std::vector<Symptoms> find_symptoms(const Column<uint32_t>& order) const {
    struct Run {  // neighbouring waits mostly add to the same entry
      int root = -1;
      std::pair<uint32_t, WaitKind> site;
      Time* sum = nullptr;
    };
    std::vector<Symptoms> symptoms(trace_.ranks.size());
    std::vector<Column<int>> roots(lanes_.size());
    std::vector<Run> runs(lanes_.size());
    for (size_t step = order.size(); step-- > 0;) {
      const uint32_t index = order[step];
      const Lane& lane = lanes_[index];
      const Wait& wait = lane.waits[roots[index].size()];
      const Link& link = links_[index][roots[index].size()];
      const int root = link.passed_on > 0.5 ? roots[link.other][longest_behind(link)] : wait.cause.rank;
      roots[index].push_back(root);
      const Time time = selected(lane, wait);
      if (time == 0) continue;
      Symptoms& seen = symptoms[root];
      const std::pair<uint32_t, WaitKind> site(trace_.ranks[lane.rank].calls[wait.call].site, wait.kind);
      if (runs[index].root != root) seen.ranks.insert(lane.rank);
      if (runs[index].root != root || runs[index].site != site)
        runs[index] = {root, site, &seen.by_site[site]};
      *runs[index].sum += time;
      if (wait.interval.length() > seen.worst.length()) seen.worst = wait.interval;
    }
    return symptoms;
  }

  /// Of the last few waits that a link passes cost to.
  uint32_t longest_behind(const Link& link) const {
    constexpr uint32_t few = 8;
    const auto waits = lanes_[link.other].waits;
    const auto last = waits.first(link.end).last(std::min(few, link.end - link.first));
    return &*std::ranges::max_element(last, {}, [](const Wait& wait) { return wait.interval.length(); }) -
           waits.data();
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
    const Lane& lane = lanes_[index];
    std::map<int, Charges> by_rank;
    Excess excess(all_);
    for (size_t i = 0; i < lane.waits.size(); ++i) {
      const Wait& wait = lane.waits[i];
      const Link& link = links_[index][i];
      const Cost cost =
          Cost{link.cost, static_cast<double>(selected(lane, wait))}.times(1.0 - link.passed_on);
      if (cost.all <= 0) continue;
      const Lane& other = lanes_[link.other];
      Charges& charges = by_rank[other.rank];
      excess.measure(lane, wait, link);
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
      charges.add_samples(lane.samples_in({link.met, wait.interval.begin}), -weight);
    }
    return by_rank;
  }

  const Activities& all_;
  const Trace& trace_;
  const std::vector<Lane>& lanes_;
  const Selection& selection_;
  std::vector<Column<Link>> links_;  ///< by lane, with one more at the end
};

}  // namespace

Delays find_delays(const Activities& activities, const Selection& selection) {
  return Search(activities, selection).run();
}

}  // namespace rankscope
