#include "features/paging/usage.hpp"

#include <cmath>
#include <utility>

#include "trace/model/paging.hpp"

namespace rankscope::paging {
namespace {

std::vector<Time> times_of_faults(const resources::Faults& faults, bool major) {
  std::vector<Time> times;
  for (size_t i = 0; i < faults.size(); ++i)
    if ((faults[i].is_major != 0) == major) times.push_back(faults.interval(i).begin);
  std::ranges::sort(times);
  return times;
}

}  // namespace

Curve::Curve(const Trace& trace, const Rank& rank, std::string_view metric) {
  const size_t id = std::ranges::find(trace.metrics, metric, &Metric::name) - trace.metrics.begin();
  if (id == trace.metrics.size()) return;
  for (const Reading& reading : rank.readings) {
    if (reading.metric != id || reading.thread != 0 || !std::isfinite(reading.value)) continue;
    times_.push_back(reading.time);
    values_.push_back(reading.value);
  }
}

double Curve::at(Time time) const {
  if (empty()) return 0;
  if (time <= times_.front()) return values_.front();
  const size_t next = std::ranges::upper_bound(times_, time) - times_.begin();
  if (next == times_.size()) return values_.back();
  const double part =
      static_cast<double>(time - times_[next - 1]) / static_cast<double>(times_[next] - times_[next - 1]);
  return std::lerp(values_[next - 1], values_[next], part);
}

double Curve::highest(Interval interval) const {
  double most = std::max(at(interval.begin), at(interval.end));
  for (size_t i = std::ranges::lower_bound(times_, interval.begin) - times_.begin();
       i < times_.size() && times_[i] < interval.end; ++i)
    most = std::max(most, values_[i]);
  return most;
}

void Curve::refine(const std::vector<Time>& events) {
  if (empty() || events.empty()) return;
  constexpr Time most_parts = 100;
  const auto before = [&](Time time) {
    return static_cast<double>(std::ranges::lower_bound(events, time) - events.begin());
  };
  const std::vector<Time> times = std::exchange(times_, {times_.front()});
  const std::vector<double> values = std::exchange(values_, {values_.front()});
  for (size_t i = 1; i < times.size(); ++i) {
    const double rise = values[i] - values[i - 1];
    const double first = before(times[i - 1]);
    const double known = before(times[i]) - first;
    const double explained = std::min(known, rise);
    const Time parts = std::clamp<Time>((times[i] - times[i - 1]) / shortest_stretch, 1, most_parts);
    const Bins bins{{times[i - 1], times[i]}, static_cast<size_t>(explained > 0 ? parts : 1)};
    for (size_t part = 1; part < bins.count; ++part) {
      times_.push_back(bins[part].begin);
      values_.push_back(values[i - 1] + explained * (before(times_.back()) - first) / known +
                        (rise - explained) * static_cast<double>(part) / static_cast<double>(bins.count));
    }
    times_.push_back(times[i]);
    values_.push_back(values[i]);
  }
}

Usage::Usage(const Trace& trace, const Selection& chosen, int number)
    : selection(&chosen),
      rank(number),
      minor(trace, trace.ranks[number], resources::usage::minor_faults),
      major(trace, trace.ranks[number], resources::usage::major_faults),
      resident(trace, trace.ranks[number], resources::usage::resident),
      read(trace, trace.ranks[number], resources::usage::storage_read),
      written(trace, trace.ranks[number], resources::usage::storage_written) {
  const resources::Faults faults(trace.ranks[number]);
  minor.refine(times_of_faults(faults, false));
  major.refine(times_of_faults(faults, true));
}

double Usage::rise(const Curve& total, Interval interval) const {
  double sum = 0;
  selection->for_each_part(rank, interval, [&](Interval part) {
    if (part.length() > 0) sum += total.at(part.end) - total.at(part.begin);
  });
  return sum;
}

double Usage::initial(const Curve& total, Interval interval) const {
  if (total.empty()) return 0;
  const Time first = total.times().front();
  return first >= interval.begin && first < interval.end && selection->contains(rank, first) ? total.at(first)
                                                                                             : 0;
}

Interval span_of_readings(const Trace& trace, const Selection& selection) {
  Time end = trace.duration;
  for (const Rank& rank : trace.ranks)
    if (!rank.readings.empty()) end = std::max(end, rank.readings.back().time + 1);
  const Interval span = selection.window().within({0, end});
  return {span.begin, span.begin + span.length()};
}

Time Bins::edge(size_t index) const {
  const auto bins = static_cast<Time>(count);
  const auto passed = static_cast<Time>(index);
  return span.begin + span.length() / bins * passed + span.length() % bins * passed / bins;
}

size_t Bins::index_of(Time time) const {
  size_t low = 0;
  for (size_t high = count; high - low > 1;) {
    const size_t middle = (low + high) / 2;
    (edge(middle) <= time ? low : high) = middle;
  }
  return low;
}

}  // namespace rankscope::paging
