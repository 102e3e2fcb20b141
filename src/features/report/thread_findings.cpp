#include "features/report/thread_findings.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/delays/delays.hpp"
#include "engine/time/descheduled.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/teams.hpp"
#include "features/common/crowding.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"

namespace rankscope {
namespace {

Finding costing(const char* kind, const char* title, Time cost, Time total, std::vector<int> ranks) {
  return {.kind = kind,
          .title = title,
          .seconds = seconds(cost),
          .share = seconds(cost) / seconds(total),
          .ranks = std::move(ranks)};
}

std::string on_ranks(const Run& run, const std::vector<int>& ranks) {
  return run.trace.ranks.size() > 1 ? " on " + show_ranks(ranks) : "";
}

/// The sampled line that made threads wait longest at that site, in the function that did so most.
std::optional<LocationId> late_code(const Run& run, const WaitSum& sum) {
  const Delays delays(run.engine, run.selection,
                      [&](SiteId site, WaitKind kind) { return site == sum.site && kind == sum.kind; });
  const std::vector<Item> items = all_items(run.engine.get<Timelines>(), delays.charges);
  std::map<std::string, double> costs;
  for (const Item& item : items)
    if (item.line.exists()) costs[group_of(run.trace, item)] += item.cost.all;
  const auto costliest = std::ranges::max_element(costs, {}, [](const auto& entry) { return entry.second; });
  if (costliest == costs.end() || 3 * costliest->second < static_cast<double>(sum.time)) return std::nullopt;
  return std::ranges::find_if(items,
                              [&](const Item& item) {
                                return item.line.exists() && group_of(run.trace, item) == costliest->first;
                              })
      ->line;
}

/// "Thread 1 is", if one is late for most of the waiting on the rank that waits most.
std::string who_is_late(const Run& run, const WaitSum& sum) {
  const int number = std::ranges::max(sum.waiters, {}, &TimeByRank::value_type::second).first;
  const Rank& rank = run.trace.ranks[number];
  std::map<int, Time> by_thread;
  Time all = 0;
  for (const Wait& wait : run.engine.get<Waits>().of(number))
    if (wait.kind == sum.kind && rank.calls[wait.call].site == sum.site) {
      const Time lost = time_lost(rank, number, wait, run.selection);
      by_thread[rank.thread_of(wait.cause.call)] += lost;
      all += lost;
    }
  const auto worst = std::ranges::max_element(by_thread, {}, [](const auto& entry) { return entry.second; });
  return worst != by_thread.end() && 3 * worst->second > 2 * all ? fmt::format("Thread {} is", worst->first)
                                                                 : "Different threads are";
}

std::optional<RegionTime> region_ended_by(const Run& run, const WaitSum& sum) {
  if (run.trace.function_of(sum.site).name != name_of(ThreadFunction::region_barrier)) return std::nullopt;
  const auto times = run.engine.get<RegionTimes>(run.selection);
  for (const RegionTime& region : times->regions)
    if (run.trace.sites[region.site].location == run.trace.sites[sum.site].location) return region;
  return std::nullopt;
}

/// The late thread had no more work than the others, and only began it later. That is the runtime's time.
bool only_starts_late(const Run& run, const WaitSum& sum) {
  const auto region = region_ended_by(run, sum);
  // With barriers within the region, the shares' totals say nothing about the last stretch.
  return region && 10 * sum.time > 9 * region->waiting &&
         2 * region->uneven * static_cast<Time>(region->threads) < sum.time;
}

ThreadFinding describe_thread_wait(const Run& run, const WaitSum& sum, Time total) {
  const Trace& trace = run.trace;
  const Location& place = trace.location_of(sum.site);
  const bool is_lock = sum.kind == WaitKind::lock_contention;
  const bool is_barrier = sum.kind == WaitKind::wait_at_thread_barrier;
  Finding finding = costing(is_barrier ? "thread_imbalance" : name_of(sum.kind),
                            is_barrier ? "Uneven work among threads" : row_of(sum.kind).title, sum.time,
                            total, main_ranks(sum.waiters));
  finding.start_s = seconds(sum.worst.begin);
  finding.end_s = seconds(sum.worst.end);
  finding.next = run.command_line(is_barrier ? "efficiency" : "waits", is_barrier ? "--table regions" : "");
  set_place(finding, place);
  const std::string where = on_ranks(run, finding.ranks);
  if (is_lock) {
    const auto held = late_code(run, sum);
    finding.message = fmt::format(
        "Threads{} block {} in {}{}. Hold the lock for less time, or give each thread data of its own.",
        where, show_count(static_cast<int64_t>(sum.count), "time"), describe_site(trace, sum.site),
        held ? ", while the holder is in " + describe_item(trace, {.line = *held}) : "");
    return {finding, trace.sites[sum.site].location};
  }
  const std::string& function = trace.function_of(sum.site).name;
  const bool ends_region =
      function == name_of(ThreadFunction::region_barrier) && !describe_location(place).empty();
  finding.message =
      fmt::format("Threads{} wait {}. {} late", where,
                  ends_region ? "at the end of the parallel region in " + describe_location(place)
                              : "in " + describe_site(trace, sum.site),
                  who_is_late(run, sum));
  if (const auto line = late_code(run, sum)) {
    finding.message += ", after longer in " + describe_item(trace, {.line = *line});
    set_place(finding, trace.locations[*line]);
  }
  finding.message += ".";
  if (const auto region = region_ended_by(run, sum))
    finding.message +=
        fmt::format(" With even shares, as from a dynamic schedule, the region would take about {} less{}.",
                    show_seconds(seconds(region->uneven) / static_cast<double>(region->ranks.size())),
                    region->ranks.size() > 1 ? " on the mean rank" : "");
  return {finding, trace.sites[sum.site].location};
}

/// A thread that only starts others and waits for them loses nothing by that.
bool only_supervises(const Run& run, const WaitSum& sum) {
  const int number = std::ranges::max(sum.waiters, {}, &TimeByRank::value_type::second).first;
  const Interval span = active_span(run.trace, run.trace.ranks[number], measured_span(run.trace));
  const auto calls = run.trace.ranks[number].main_calls();
  return sum.kind == WaitKind::wait_for_thread && std::ranges::count(calls, sum.site, &Call::site) > 0 &&
         10 * useful_time(run.trace, run.selection, number, span) < run.selection.overlap(number, span);
}

/// The samples of the main thread, each as often as there are idle threads meanwhile; by frame.
std::vector<Time> serial_samples(const Run& run, std::vector<int>& ranks) {
  const Trace& trace = run.trace;
  std::vector<Time> weights(trace.frames.size());
  for (const int number : run.selection.ranks()) {
    const Rank& rank = trace.ranks[number];
    if (rank.seats() == 1) continue;
    ranks.push_back(number);
    const Interval active = active_span(trace, rank, measured_span(trace));
    const auto samples = std::ranges::equal_range(rank.samples, 0U, {}, &Sample::thread);
    std::vector<int> busy(samples.size() + 1);  // as differences
    const auto place_of = [&](Time time) {
      return std::ranges::lower_bound(samples, time, {}, &Sample::time) - samples.begin();
    };
    for (size_t thread = 1; thread < rank.threads.size(); ++thread) {
      if (!rank.is_working(thread)) continue;
      std::optional<Time> since;
      const auto work_until = [&](Time time) {
        if (!since) return;
        ++busy[place_of(*since)];
        --busy[place_of(time)];
      };
      for (const Call& call : rank.calls_of(rank.threads[thread])) {
        if (trace.construct_of(call) != Construct::idle) continue;
        work_until(call.enter);
        since = call.leave;
      }
      if (!rank.threads[thread].ended && rank.ending != Ending::finished) work_until(rank.last_seen);
    }
    const auto period =
        static_cast<Time>(static_cast<double>(trace.sample_period) / share_on_core(trace, rank));
    int working = 1;
    for (size_t i = 0; i < samples.size(); ++i) {
      working += busy[i];
      if (const Sample& sample = samples[static_cast<ptrdiff_t>(i)];
          sample.time >= active.begin && sample.time < active.end &&
          run.selection.contains(number, sample.time))
        weights[own_frame(trace, sample.frame)] += period * std::max<Time>(0, Time{rank.seats()} - working);
    }
  }
  return weights;
}

ThreadFinding describe_serial_code(const Run& run, Time idle, Time total) {
  const Trace& trace = run.trace;
  std::vector<int> ranks;
  const std::vector<Time> weights = serial_samples(run, ranks);
  struct Part {
    Time time = 0, hottest = 0;
    LocationId line;
  };
  std::map<std::string, Part> by_function;
  for (size_t frame = 0; frame < weights.size(); ++frame) {
    if (weights[frame] == 0) continue;
    Part& part = by_function[function_around(trace.locations[trace.frames[frame].location])];
    part.time += weights[frame];
    if (weights[frame] > part.hottest) part = {part.time, weights[frame], trace.frames[frame].location};
  }
  std::vector<std::pair<std::string, Part>> sorted(by_function.begin(), by_function.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.time; });
  ThreadFinding found{costing("serial_code", "Serial code", idle, total, ranks)};
  std::vector<std::string> names;
  constexpr Time fewest_samples = 3;
  for (const auto& [name, part] : std::span(sorted).first(std::min<size_t>(sorted.size(), 3))) {
    if (10 * part.time < idle || part.time < fewest_samples * trace.sample_period) break;
    names.push_back(fmt::format("{} for {} of that", describe_item(trace, {.line = part.line}),
                                show_share(std::min(1.0, seconds(part.time) / seconds(idle)))));
  }
  found.finding.message =
      fmt::format("Threads{} have no work while the main thread goes on alone.", on_ranks(run, ranks));
  found.finding.next = run.command_line("profile");
  if (names.empty()) return found;
  found.finding.message += fmt::format(" It is in {}.", show_list(names));
  set_place(found.finding, trace.locations[sorted.front().second.line]);
  for (const Frame& frame : trace.frames)
    found.frames.push_back((frame.parent.exists() && found.frames[frame.parent]) ||
                           function_around(trace.locations[frame.location]) == sorted.front().first);
  return found;
}

std::optional<ThreadFinding> find_overhead(const Run& run, Time total) {
  const auto times = run.engine.get<RegionTimes>(run.selection);
  Time cost = 0;
  for (const RegionTime& region : times->regions) cost += region.in_runtime;
  // A thread that has to wait for a core is slow to wake, and that is a finding already.
  for (const Finding& fault : find_machine_faults(run))
    cost -= static_cast<Time>(fault.seconds.value_or(0) * 1e9);
  if (!is_significant(cost, total)) return std::nullopt;
  const RegionTime& worst = *std::ranges::max_element(times->regions, {}, &RegionTime::in_runtime);
  const Location& place = run.trace.location_of(worst.site);
  const auto each = [&](Time time) {
    return show_seconds(seconds(time) / static_cast<double>(worst.count * worst.threads));
  };
  // A few that take long to start only have to wake their threads.
  const bool is_small =
      worst.count >= 1000 && worst.useful < static_cast<Time>(worst.count * worst.threads) * 100'000;
  Finding finding = costing("thread_overhead",
                            is_small ? "Parallel regions that are too small" : "Time in the OpenMP runtime",
                            cost, total, worst.ranks);
  finding.message = fmt::format(
      "The region in {} runs {}. Each time a thread works for {}, and spends {} on starting, stopping and "
      "short waits.{}",
      place.site() ? describe_location(place) : "unknown code",
      show_count(static_cast<int64_t>(worst.count), "time"), each(worst.useful), each(worst.in_runtime),
      2 * worst.in_runtime < cost ? " Other regions lose more in all." : "");
  if (is_small)
    finding.message += " Merge neighbouring regions, or keep small ones serial with an if clause.";
  finding.next = run.command_line("efficiency", "--table regions");
  set_place(finding, place);
  return ThreadFinding{finding, run.trace.sites[worst.site].location};
}

}  // namespace

std::vector<ThreadFinding> find_thread_losses(const Run& run, const Efficiency& efficiency,
                                              const std::vector<WaitSum>& waits) {
  std::vector<ThreadFinding> found;
  if (!efficiency.threads || !efficiency.knows_thread_waits) return found;
  const Time total = rank_time(run.trace, run.selection);
  std::vector<WaitSum> own;
  Time rest = 0;
  for (const WaitSum& sum : waits)
    if (is_between_threads(run.trace, sum.site) && is_significant(100 * sum.time, total) &&
        !only_supervises(run, sum) && !only_starts_late(run, sum))
      rest += own.emplace_back(sum).time;
  for (const WaitSum& sum : own) {
    if (!deserves_finding(sum.time, rest, found.size(), total)) break;
    found.push_back(describe_thread_wait(run, sum, total));
    rest -= sum.time;
  }
  if (efficiency.seats > efficiency.ranks.size() && is_significant(efficiency.threads->idle, total))
    found.push_back(describe_serial_code(run, efficiency.threads->idle, total));
  if (auto overhead = find_overhead(run, total)) found.push_back(std::move(*overhead));
  std::ranges::stable_sort(found, std::greater(),
                           [](const ThreadFinding& one) { return one.finding.seconds; });
  return found;
}

}  // namespace rankscope
