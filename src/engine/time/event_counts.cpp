#include "engine/time/event_counts.hpp"

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope {
namespace {

/// As perf, PAPI and libpfm name it.
MetricId metric_named(const Trace& trace, std::initializer_list<std::string_view> names) {
  for (size_t id = 0; id < trace.metrics.size(); ++id)
    if (trace.metrics[id].accumulates && std::ranges::count(names, lower_case(trace.metrics[id].name)) > 0)
      return MetricId(id);
  return {};
}

}  // namespace

MetricId instructions_metric(const Trace& trace) {
  return metric_named(trace,
                      {"instructions", "papi_tot_ins", "perf::instructions", "perf_count_hw_instructions"});
}

MetricId cycles_metric(const Trace& trace) {
  return metric_named(trace,
                      {"cycles", "cpu-cycles", "papi_tot_cyc", "perf::cycles", "perf_count_hw_cpu_cycles"});
}

std::vector<MetricId> event_metrics(const Trace& trace) {
  std::vector<MetricId> all;
  for (const MetricId id : {instructions_metric(trace), cycles_metric(trace)})
    if (id.exists()) all.push_back(id);
  for (MetricId id(0); id < trace.metrics.size(); ++id)
    if (const Metric& metric = trace.metrics[id];
        (metric.is_sampled || (metric.accumulates && metric.name.starts_with("PAPI_"))) &&
        std::ranges::count(all, id) == 0)
      all.push_back(id);
  return all;
}

bool is_useful_sample(const Trace& trace, const Selection& selection, int number, const EventStep& step) {
  const Time end = step.interval.end;
  if (!step.frame.exists() || !selection.contains(number, end)) return false;
  size_t hint = 0;
  // So short a part of a run of polls always counts as computation, so there the frame alone tells.
  return step.thread >= trace.ranks[number].threads.size() ||
         useful_time_of(trace, selection, number, step.thread, {end, end + 1}, hint) > 0;
}

std::optional<EventCount> useful_count(const Trace& trace, const Selection& selection, int number,
                                       Interval active, MetricId metric) {
  const Rank& rank = trace.ranks[number];
  if (!metric.exists() || trace.hides_time() ||
      std::ranges::count(rank.readings, metric, &Reading::metric) == 0)
    return std::nullopt;
  EventCount count;
  std::vector<size_t> hints(rank.threads.size());
  for_each_step(rank, metric, [&](const EventStep& step) {
    if (step.thread >= rank.threads.size() || !rank.is_working(step.thread)) return;
    const Interval whole = step.interval;
    if (trace.metrics[metric].is_sampled) {
      if (whole.end >= active.begin && whole.end < active.end &&
          is_useful_sample(trace, selection, number, step))
        count.add({step.amount, 1});
    } else if (const Interval part = whole.within(active); part.length() > 0) {
      const Time useful = useful_time_of(trace, selection, number, step.thread, part, hints[step.thread]);
      count.add({step.amount * seconds(useful) / seconds(whole.length()), 1});
    }
  });
  return count;
}

std::optional<double> ipc_of(const Trace& trace, const std::optional<EventCount>& instructions,
                             const std::optional<EventCount>& cycles) {
  if (!instructions || !cycles || cycles->amount <= 0) return std::nullopt;
  constexpr uint64_t fewest_samples = 50;  // of each, which leaves a fifth uncertain
  if (trace.metrics[cycles_metric(trace)].is_sampled &&
      std::min(instructions->steps, cycles->steps) < fewest_samples)
    return std::nullopt;
  return instructions->amount / cycles->amount;
}

UsefulWork useful_work(const Trace& trace, const Selection& selection) {
  const MetricId instructions = instructions_metric(trace);
  const MetricId cycles = cycles_metric(trace);
  if (!instructions.exists() && !cycles.exists()) return {};
  const Interval span = measured_span(trace);
  const auto by_rank = share_ranks(trace, selection, [&](int number, const Rank& rank) {
    if (rank.ending == Ending::missing) return UsefulWork{EventCount(), EventCount()};
    const Interval active = active_span(trace, rank, span);
    return UsefulWork{useful_count(trace, selection, number, active, instructions),
                      useful_count(trace, selection, number, active, cycles)};
  });
  UsefulWork all{EventCount(), EventCount()};
  const auto add = [](std::optional<EventCount>& sum, const std::optional<EventCount>& part) {
    if (sum && part)
      sum->add(*part);
    else
      sum.reset();
  };
  for (const UsefulWork& rank : by_rank) {
    add(all.instructions, rank.instructions);
    add(all.cycles, rank.cycles);
  }
  return all;
}

}  // namespace rankscope
