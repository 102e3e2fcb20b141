#include "engine/time/device_use.hpp"

#include <set>
#include <unordered_map>

#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {
namespace {

struct StreamWork {
  Interval interval;
  CallId id;
};

/// Sorted and disjoint.
using Union = std::vector<Interval>;

Union union_of(std::vector<Interval> intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
    std::ranges::sort(intervals, {}, &Interval::begin);
  Union merged;
  for (const Interval interval : intervals)
    if (!merged.empty() && interval.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, interval.end);
    else
      merged.push_back(interval);
  return merged;
}

class DeviceMeter {
 public:
  DeviceMeter(const Timelines& timelines, const Selection& selection, int number, uint32_t device,
              Interval span)
      : timelines_(timelines),
        trace_(timelines.trace),
        selection_(selection),
        rank_(trace_.ranks[number]),
        span_(span),
        active_(active_span(trace_, rank_, span)),
        tally_(timelines.activities.size()),
        times_{number, device} {}

  DeviceTimes measure() {
    std::vector<Interval> computing, communicating, copying, waiting;
    for (size_t thread = 0; thread < rank_.threads.size(); ++thread) {
      if (!rank_.threads[thread].is_device || device_of(rank_.threads[thread]) != times_.device) continue;
      for (const Call& call : rank_.calls_of(rank_.threads[thread])) {
        const DeviceRole role = trace_.role_of(call);
        if (role == DeviceRole::idle) continue;
        const Interval interval{call.enter, call.leave};
        (role == DeviceRole::copy            ? copying
         : role == DeviceRole::communication ? communicating
                                             : computing)
            .push_back(interval);
        if (call.depth == 0) work_.push_back({interval, call.id});
        times_.kernels += role == DeviceRole::kernel && selection_.touches(times_.rank, call) ? 1 : 0;
      }
      for (const Wait& wait : timeline_of(thread).waits)
        if (wait.kind != WaitKind::wait_for_work) waiting.push_back(wait.interval);
    }
    std::ranges::stable_sort(work_, {}, [](const StreamWork& work) { return work.interval.begin; });

    // Each of these takes only the time that those before it have left.
    times_.compute = take(std::move(computing));
    name_exposed_work();
    times_.communication = selected(union_of(communicating));
    lose(Idleness::other_rank, take(std::move(waiting)));
    lose(Idleness::communication, take(std::move(communicating)));
    times_.overlap = times_.communication - times_[Idleness::other_rank] - times_[Idleness::communication];
    times_.copy = selected(union_of(copying));
    lose(Idleness::copy, take(std::move(copying)));
    for_each_part_outside(busy_, active_, [&](Interval gap) { explain(gap); });
    lose(Idleness::unrecorded, selection_.overlap(times_.rank, span_) - selected(active_));
    for (const uint32_t id : tally_.used()) charge_host(id, tally_[id]);
    return std::move(times_);
  }

 private:
  const Timeline& timeline_of(size_t thread) const {
    return timelines_.threads[timelines_.ids.of(times_.rank, thread)];
  }
  Time selected(Interval interval) const { return selection_.overlap(times_.rank, interval.within(active_)); }
  Time selected(const Union& intervals) const {
    Time total = 0;
    for (const Interval interval : intervals) total += selected(interval);
    return total;
  }
  void lose(Idleness reason, Time time) { times_.lost[static_cast<size_t>(reason)] += time; }

  /// Makes them busy, and gives the time that this adds.
  Time take(std::vector<Interval> intervals) {
    if (intervals.empty()) return 0;
    const Time before = selected(busy_);
    intervals = union_of(std::move(intervals));
    Union both(intervals.size() + busy_.size());
    std::ranges::merge(intervals, busy_, both.begin(), {}, &Interval::begin, &Interval::begin);
    busy_ = union_of(std::move(both));
    return selected(busy_) - before;
  }

  void name_exposed_work() {
    std::unordered_map<uint32_t, SiteId> blocked;  // by the copy
    for (const Dependency& row : rank_.dependencies)
      if (row.kind == WaitKind::wait_for_device &&
          trace_.role_of(rank_.calls[row.release.call]) == DeviceRole::copy &&
          trace_.time_of(row.release) > rank_.calls[row.call].enter)
        blocked.try_emplace(row.release.call, rank_.calls[row.call].site);
    for (const StreamWork& work : work_) {
      const Call call = rank_.calls[work.id];
      const DeviceRole role = trace_.role_of(call);
      if (role != DeviceRole::copy && role != DeviceRole::communication) continue;
      Time exposed = 0;
      for_each_part_outside(busy_, work.interval, [&](Interval part) { exposed += selected(part); });
      (role == DeviceRole::copy ? times_.copies : times_.collectives)[call.site] += exposed;
      if (const auto host = blocked.find(work.id); host != blocked.end())
        times_.blocked_in[host->second] += exposed;
    }
  }

  /// A GPU that runs nothing waits for whatever its next work waits for.
  void explain(Interval gap) {
    const Time length = selected(gap);
    times_.idle += length;
    if (length == 0) return;
    const auto next = std::ranges::lower_bound(work_, gap.end, {},
                                               [](const StreamWork& work) { return work.interval.begin; });
    if (next == work_.end()) return await_host(timeline_of(0), gap);
    std::optional<Release> last;
    for (const Dependency& row :
         std::ranges::equal_range(rank_.dependencies, CallId(next->id - 1), std::less(), &Dependency::call))
      if (!last || trace_.time_of(row.release) > trace_.time_of(*last)) last = row.release;
    if (!last) return lose(Idleness::unknown, length);
    const size_t thread = rank_.thread_of(last->call);
    const Time released = trace_.time_of(*last);
    if (rank_.threads[thread].is_device && released >= gap.begin) return lose(Idleness::other_stream, length);
    if (released <= gap.begin) return lose(Idleness::between_kernels, length);
    await_host(timeline_of(thread), gap);
  }

  void await_host(const Timeline& host, Interval gap) {
    constexpr Time short_gap = 500'000;
    if (gap.length() < short_gap) times_.in_short_gaps += selected(gap);
    const auto tally = [&](Interval interval) {
      selection_.for_each_part(times_.rank, interval,
                               [&](Interval part) { host.tally(part, 1, tally_, hint_); });
    };
    const auto end_of = [](const Wait& wait) { return wait.interval.end; };
    for (auto wait = std::ranges::upper_bound(host.waits, gap.begin, {}, end_of);
         wait != host.waits.end() && wait->interval.begin < gap.end; ++wait) {
      if (!is_between_threads(trace_, rank_.calls[wait->call].site) &&
          wait->kind != WaitKind::wait_for_device)
        continue;
      // It waits for the very work that is to come, for another GPU, or for another thread.
      const Interval part = wait->interval.within(gap);
      const bool is_for_other = wait->kind == WaitKind::wait_for_device &&
                                device_of(rank_.threads[rank_.thread_of(wait->cause.call)]) != times_.device;
      tally({gap.begin, part.begin});
      lose(is_for_other ? Idleness::other_stream : Idleness::host, selected(part));
      gap.begin = part.end;
    }
    tally(gap);
  }

  /// A host that is late because it communicates passes the blame on.
  void charge_host(uint32_t id, Time time) {
    const Activity& activity = timelines_.activities[id];
    if (activity.kind == Activity::Kind::waiting) return lose(Idleness::other_rank, time);
    if (activity.kind == Activity::Kind::mpi) {
      times_.collectives[activity.site] += time;
      return lose(Idleness::communication, time);
    }
    lose(Idleness::host, time);
    times_.host_activities[id] += time;
  }

  const Timelines& timelines_;
  const Trace& trace_;
  const Selection& selection_;
  const Rank& rank_;
  Interval span_, active_;
  std::vector<StreamWork> work_;
  Union busy_;
  ActivityTimes tally_;
  size_t hint_ = 0;
  DeviceTimes times_;
};

}  // namespace

DeviceUse::DeviceUse(const Engine& engine, const Selection& selection) {
  const Trace& trace = engine.trace;
  if (!trace.has_streams()) return;
  const auto& timelines = engine.get<Timelines>();
  const Interval span = measured_span(trace);
  for (auto& of_rank : map_ranks(trace, selection, [&](int number, const Rank& rank) {
         std::set<uint32_t> numbers;
         for (const Thread& thread : rank.threads)
           if (thread.is_device && thread.first_call < thread.end_call) numbers.insert(device_of(thread));
         std::vector<DeviceTimes> measured;
         measured.reserve(numbers.size());
         for (const uint32_t device : numbers)
           measured.push_back(DeviceMeter(timelines, selection, number, device, span).measure());
         return measured;
       }))
    std::ranges::move(of_rank, std::back_inserter(devices));
  double sum = 0;
  Time most = 0, length = 0;
  for (const DeviceTimes& device : devices) {
    sum += seconds(device.compute);
    most = std::max(most, device.compute);
    length = std::max(length, selection.overlap(device.rank, span));
  }
  if (length == 0) return;
  const double mean = sum / static_cast<double>(devices.size());
  parallel = mean / seconds(length);
  if (most > 0 && !trace.lacks(unseen_ranks)) load_balance = mean / seconds(most);
}

}  // namespace rankscope
