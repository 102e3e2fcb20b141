#include "engine/replay/time_map.hpp"

#include <cmath>

namespace rankscope::simulation {
namespace {

double gain_until(const Scaling& scaling, Time time) {
  return (scaling.factor - 1) * static_cast<double>(scaling.interval.within({0, time}).length());
}

}  // namespace

TimeMap::TimeMap(std::span<const Scaling> scalings, std::span<const Interval> running)
    : scalings_(scalings), running_(running) {
  for (const Scaling& scaling : scalings)
    gained_before_.push_back(gained_before_.back() + gain_until(scaling, scaling.interval.end));
  for (const Interval& state : running)
    work_before_.push_back(work_before_.back() + scaled(state.end) - scaled(state.begin));
}

void TimeMap::add(Time recorded, Time simulated) {
  const Knot last = knots_.back();
  knots_.push_back({std::max(recorded, last.recorded), std::max(simulated, last.simulated)});
}

double TimeMap::scaled(Time recorded) const {
  const auto next =
      std::ranges::upper_bound(scalings_, recorded, {}, [](const Scaling& one) { return one.interval.end; });
  return static_cast<double>(recorded) + gained_before_[next - scalings_.begin()] +
         (next != scalings_.end() ? gain_until(*next, recorded) : 0);
}

double TimeMap::work(Time recorded) const {
  if (running_.empty()) return scaled(recorded);
  const auto next = std::ranges::upper_bound(running_, recorded, {}, &Interval::end);
  const bool is_running = next != running_.end() && next->begin < recorded;
  return work_before_[next - running_.begin()] + (is_running ? scaled(recorded) - scaled(next->begin) : 0);
}

double TimeMap::since_knot(size_t segment, Time recorded) const {
  const Knot from = knots_[segment];
  const auto passed = static_cast<double>(recorded - from.recorded);
  if (segment + 1 == knots_.size()) return passed;
  const Knot to = knots_[segment + 1];
  const double before = work(from.recorded);
  const double all_work = work(to.recorded) - before;
  const double share = all_work > 0
                           ? (work(recorded) - before) / all_work
                           : passed / static_cast<double>(std::max<Time>(1, to.recorded - from.recorded));
  return std::clamp(share, 0.0, 1.0) * static_cast<double>(to.simulated - from.simulated);
}

Time TimeMap::within(size_t segment, Time recorded) const {
  return knots_[segment].simulated + std::llround(since_knot(segment, recorded));
}

size_t TimeMap::segment_of(Time recorded) const {
  return std::ranges::upper_bound(knots_.begin() + 1, knots_.end(), recorded, {}, &Knot::recorded) -
         knots_.begin() - 1;
}

Time TimeMap::latest(Time recorded) const { return within(segment_of(recorded), recorded); }

Time TimeMap::earliest(Time recorded) const { return within(segment_of(recorded - 1), recorded); }

double TimeMap::pace(Time recorded) const {
  const size_t segment = segment_of(recorded);
  return since_knot(segment, recorded + 1) - since_knot(segment, recorded);
}

}  // namespace rankscope::simulation
