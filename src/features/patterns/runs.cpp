#include "features/patterns/runs.hpp"

#include <map>
#include <set>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "features/common/describe.hpp"

namespace rankscope::patterns {
namespace {

/// The lines from which each instance sends. Instances that are alike share a set.
class SendingSites {
 public:
  explicit SendingSites(const Found& found) : set_of_(found.matches.instances.size()) {
    std::map<Step, uint32_t> known;
    auto last = known.end();
    for (const Channel& channel : found.graph.channels) {
      for (uint32_t item = channel.begin; item < channel.end && !channel.is_collective(); ++item) {
        const InstanceId owner = found.matches.owners[item];
        if (!owner.exists()) continue;
        const Step step{set_of_[owner], found.run.trace.sites[found.graph.items[item].site].location};
        if (last == known.end() || last->first != step) last = known.find(step);
        if (last == known.end()) last = known.emplace(step, widened(step)).first;
        set_of_[owner] = last->second;
      }
    }
  }

  uint32_t set_of(InstanceId instance) const { return set_of_[instance]; }

  Cell describe(const Trace& trace, const std::set<uint32_t>& sets) const {
    std::set<Location> locations;
    for (const uint32_t set : sets)
      for (const uint32_t location : sets_[set]) locations.insert(trace.locations[location]);
    std::vector<std::string> sites;
    for (const Location& location : locations)
      if (const auto site = location.site(); site && (sites.empty() || sites.back() != *site))
        sites.push_back(*site);
    std::string text;
    for (const std::string& site : sites) text += (text.empty() ? "" : ", ") + site;
    return text_or_null(text);
  }

 private:
  using Step = std::pair<uint32_t, uint32_t>;  ///< a set, and a location to add to it

  uint32_t widened(Step step) {
    if (sets_[step.first].contains(step.second)) return step.first;
    std::set<uint32_t> wider = sets_[step.first];
    wider.insert(step.second);
    sets_.push_back(std::move(wider));
    return static_cast<uint32_t>(sets_.size() - 1);
  }

  std::vector<uint32_t> set_of_;
  std::vector<std::set<uint32_t>> sets_{1};
};

struct InstanceRun {
  InstanceId first;
  int64_t repeats = 0;
  Cost cost;
  std::set<uint32_t> site_sets;

  void add(const Found& found, const SendingSites& sites, InstanceId id) {
    const Cost& more = found.costs.instances[id];
    if (repeats++ == 0) first = id;
    cost.span = {std::min(cost.span.begin, more.span.begin), std::max(cost.span.end, more.span.end)};
    cost.in_mpi += more.in_mpi;
    cost.waiting += more.waiting;
    cost.messages += more.messages;
    cost.bytes += more.bytes;
    site_sets.insert(sites.set_of(id));
  }
};

/// Where a whole instance begins among the events of the rank that has its first item.
int64_t step_of(const Found& found, InstanceId id) {
  const ItemId first = found.matches.instances[id].first;
  if (!first.exists()) return 0;
  const Channel& channel = found.graph.channel_of(first);
  return channel.is_collective() ? channel.steps[first - channel.begin] : found.graph.items[first].send_step;
}

/// Nine pauses in ten count as usual, so that several instances an iteration still make one run.
int64_t longest_pause(std::vector<int64_t> pauses) {
  return pauses.empty() ? 0 : 4 * quantile(std::move(pauses), 0.9) + 16;
}

std::vector<InstanceRun> runs_of(const Found& found, const SendingSites& sites, const Series& series) {
  std::vector<int64_t> pauses;  // before each whole instance but the first
  std::optional<int64_t> last_step;
  for (const InstanceId id : series) {
    if (found.matches.instances[id].broken) continue;
    const int64_t step = step_of(found, id);
    if (last_step) pauses.push_back(std::abs(step - *last_step));
    last_step = step;
  }
  const int64_t longest = longest_pause(pauses);
  std::vector<InstanceRun> runs;
  bool goes_on = false;
  size_t whole = 0;
  for (const InstanceId id : series) {
    if (found.matches.instances[id].broken) {
      goes_on = false;
      continue;
    }
    if (goes_on && pauses[whole - 1] > longest) goes_on = false;
    ++whole;
    if (!found.is_selected(id)) continue;
    if (!goes_on) runs.emplace_back();
    runs.back().add(found, sites, id);
    goes_on = true;
  }
  return runs;
}

Row row_of(const Found& found, const SendingSites& sites, const InstanceRun& run) {
  const Placed& placed = found.placed_of(run.first);
  const Location& location = found.location_of(found.matches.instances[run.first].first);
  return {placed.pattern->name,
          show_parameters(placed.parameters),
          sorted_ranks(placed),
          seconds(run.cost.span.begin),
          seconds(run.cost.span.end),
          run.repeats,
          run.cost.messages,
          run.cost.bytes,
          seconds(run.cost.in_mpi),
          seconds(run.cost.waiting),
          site_cell(location),
          caller_cell(location),
          sites.describe(found.run.trace, run.site_sets),
          text_or_null(other_names(placed))};
}

auto by_start(const Found& found) {
  return [&found](InstanceId id) {
    const Interval span = found.costs.instances[id].span;
    return std::pair(span.begin, span.end);
  };
}

void stream_each(const std::shared_ptr<const Found>& found, const std::shared_ptr<const SendingSites>& sites,
                 Table& table) {
  const auto order = std::make_shared<std::vector<InstanceId>>();
  for (InstanceId id(0); id < found->matches.instances.size(); ++id)
    if (found->is_whole_and_selected(id)) order->push_back(id);
  std::ranges::stable_sort(*order, {}, by_start(*found));
  table.streamed_rows = order->size();
  table.stream = [found, sites, order](const RowVisitor& visit) {
    for (const InstanceId id : *order) {
      InstanceRun one;
      one.add(*found, *sites, id);
      if (!visit(row_of(*found, *sites, one))) return;
    }
  };
}

}  // namespace

std::vector<Series> find_series(const Found& found) {
  const std::vector<Instance>& instances = found.matches.instances;
  const auto place_of = [&](ItemId item) -> uint32_t {
    return item.exists() ? found.graph.items[item].site : SiteId();
  };
  std::map<std::pair<uint32_t, uint32_t>, Series> by_place;
  std::vector<InstanceId> broken;
  for (InstanceId id(0); id < instances.size(); ++id)
    (instances[id].broken ? broken : by_place[{instances[id].placed, place_of(instances[id].first)}])
        .push_back(id);

  std::ranges::stable_sort(broken, {}, by_start(found));
  std::map<Series*, Series> broken_of;
  for (const InstanceId id : broken)
    broken_of[&by_place[{instances[id].placed, place_of(instances[id].first)}]].push_back(id);

  std::vector<Series> all;
  for (auto& [place, whole] : by_place) {
    Series& series = all.emplace_back();
    if (broken_of.contains(&whole))
      std::ranges::merge(whole, broken_of[&whole], std::back_inserter(series), {}, by_start(found),
                         by_start(found));
    else
      series = std::move(whole);
  }
  return all;
}

Table instances_table(const std::shared_ptr<const Found>& found, const std::vector<Series>& all, bool each) {
  Table table{"instances",
              each ? "Instances" : "Runs of instances",
              {{"pattern"},
               {"parameters", Unit::plain, 5},
               {"ranks"},
               {"start_s", Unit::moment},
               {"end_s", Unit::moment, 5},
               {"repeats", Unit::repeats},
               {"messages", Unit::count, 4},
               {"bytes", Unit::bytes, 6},
               {"mpi_s", Unit::seconds},
               {"wait_s", Unit::seconds, 3},
               {"site", Unit::site, 2},
               {"caller", Unit::function, 2},
               {"sites", Unit::plain, Field::never_in_text},
               {"also", Unit::plain, Field::never_in_text}}};
  const auto sites = std::make_shared<const SendingSites>(*found);
  if (each) {
    stream_each(found, sites, table);
    return table;
  }
  std::vector<InstanceRun> runs;
  for (auto& some : map_in_parallel(all.size(), [&](size_t at) { return runs_of(*found, *sites, all[at]); }))
    std::ranges::move(some, std::back_inserter(runs));
  std::ranges::stable_sort(runs, {}, [](const InstanceRun& run) { return run.cost.span.begin; });
  for (const InstanceRun& run : runs) table.rows.push_back(row_of(*found, *sites, run));
  return table;
}

}  // namespace rankscope::patterns
