#include "features/counters/event_tables.hpp"

#include <cmath>

#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/event_counts.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/timelines.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"

namespace rankscope {
namespace {

/// As `event_metrics`.
using Counts = std::vector<std::optional<EventCount>>;
using ByFunction = std::map<std::string, Counts>;

class EventTables {
 public:
  explicit EventTables(const Run& run) : run_(run), trace_(run.trace), metrics_(event_metrics(trace_)) {}

  std::vector<Table> make() const {
    Table ranks = table_of("ranks", "Counted in computation, by rank", {{"rank", Unit::number}});
    Table functions = table_of("functions", "Counted by function", {{"function", Unit::function}});
    Table both = table_of("functions_by_rank", "Counted by function and rank",
                          {{"function", Unit::function}, {"rank", Unit::number}});
    both.in_text = false;
    if (metrics_.empty()) return {ranks, functions, both};

    const Interval span = measured_span(trace_);
    const auto by_rank = map_ranks(trace_, run_.selection, [&](int number, const Rank& rank) {
      return count_on_rank(number, active_span(trace_, rank, span));
    });
    ByFunction sums;
    for (size_t index = 0; index < by_rank.size(); ++index) {
      const int rank = run_.selection.ranks()[index];
      ranks.rows.push_back(row_of({rank}, by_rank[index].first));
      for (const auto& [name, counts] : largest_first(by_rank[index].second)) {
        both.rows.push_back(row_of({name, rank}, counts));
        for (size_t metric = 0; metric < counts.size(); ++metric)
          if (const auto& count = counts[metric]) add(sums, name, metric, *count);
      }
    }
    for (const auto& [name, counts] : largest_first(sums)) functions.rows.push_back(row_of({name}, counts));
    return {ranks, functions, both};
  }

 private:
  Table table_of(const char* name, const char* title, std::vector<Field> fields) const {
    fields.push_back({"ipc"});
    for (const MetricId id : metrics_) {
      const bool is_usual = id == instructions_metric(trace_) || id == cycles_metric(trace_);
      fields.push_back({!is_usual                     ? trace_.metrics[id].name
                        : id == cycles_metric(trace_) ? "cycles"
                                                      : "instructions",
                        Unit::count, is_usual ? 0 : 1});
    }
    return {.name = name, .title = title, .fields = std::move(fields), .when_empty = ""};
  }

  std::optional<EventCount> count_of(const Counts& counts, MetricId metric) const {
    const auto found = std::ranges::find(metrics_, metric);
    return found != metrics_.end() ? counts[found - metrics_.begin()] : std::nullopt;
  }

  Row row_of(Row row, const Counts& counts) const {
    row.emplace_back(ipc_of(trace_, count_of(counts, instructions_metric(trace_)),
                            count_of(counts, cycles_metric(trace_))));
    for (const auto& count : counts) {
      row.emplace_back();
      if (count) row.back() = static_cast<int64_t>(std::fmin(count->amount + 0.5, 9e18));
    }
    return row;
  }

  std::vector<std::pair<std::string, Counts>> largest_first(const ByFunction& functions) const {
    std::vector<std::pair<std::string, Counts>> sorted(functions.begin(), functions.end());
    const MetricId key = cycles_metric(trace_).exists() ? cycles_metric(trace_) : metrics_.front();
    std::ranges::stable_sort(sorted, std::greater(), [&](const auto& function) {
      return count_of(function.second, key).value_or(EventCount()).amount;
    });
    return sorted;
  }

  void add(ByFunction& functions, const std::string& name, size_t metric, EventCount count) const {
    std::optional<EventCount>& sum = functions.try_emplace(name, metrics_.size()).first->second[metric];
    count.add(sum.value_or(EventCount()));
    sum = count;
  }

  std::pair<Counts, ByFunction> count_on_rank(int number, Interval active) const {
    Counts totals;
    ByFunction functions;
    for (size_t metric = 0; metric < metrics_.size(); ++metric) {
      totals.push_back(useful_count(trace_, run_.selection, number, active, metrics_[metric]));
      if (trace_.metrics[metrics_[metric]].is_sampled)
        add_sampled(number, active, metric, functions);
      else
        add_spread(number, active, metric, functions);
    }
    for (auto& [name, counts] : functions)
      for (size_t metric = 0; metric < metrics_.size(); ++metric)
        if (totals[metric] && !counts[metric]) counts[metric] = EventCount();
    return {totals, functions};
  }

  void add_sampled(int number, Interval active, size_t metric, ByFunction& functions) const {
    for_each_step(trace_.ranks[number], metrics_[metric], [&](const EventStep& step) {
      if (step.interval.end >= active.begin && step.interval.end < active.end &&
          is_useful_sample(trace_, run_.selection, number, step))
        add(functions,
            function_around(trace_.locations[trace_.frames[own_frame(trace_, step.frame)].location]), metric,
            {step.amount, 1});
    });
  }

  /// Over the regions, and the stretches between calls, that lie between two readings.
  void add_spread(int number, Interval active, size_t metric, ByFunction& functions) const {
    const auto& timelines = run_.engine.get<Timelines>();
    ActivityTimes times(timelines.activities.size());
    std::map<uint32_t, EventCount> by_activity;
    size_t hint = 0;
    for_each_step(trace_.ranks[number], metrics_[metric], [&](const EventStep& step) {
      if (step.thread >= trace_.ranks[number].threads.size()) return;
      const Timeline& timeline = timelines.threads[timelines.ids.of(number, step.thread)];
      times.clear();
      run_.selection.for_each_part(number, step.interval.within(active),
                                   [&](Interval part) { timeline.tally(part, 1, times, hint); });
      for (const uint32_t id : times.used())
        if (times[id] > 0 && timelines.activities[id].computes())
          by_activity[id].add({step.amount * seconds(times[id]) / seconds(step.interval.length()), 1});
    });
    for (const auto& [id, count] : by_activity) {
      const Item item{number, timelines.activities[id]};
      const std::string name = function_of(trace_, item);
      add(functions, name.empty() ? describe_item(trace_, item) : name, metric, count);
    }
  }

  const Run& run_;
  const Trace& trace_;
  std::vector<MetricId> metrics_;
};

}  // namespace

std::vector<Table> event_tables(const Run& run) { return EventTables(run).make(); }

}  // namespace rankscope
