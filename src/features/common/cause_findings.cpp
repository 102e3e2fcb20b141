// Delays as findings.
#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/time_use.hpp"
#include "engine/time/unsampled.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/causes.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "trace/model/window_polls.hpp"

namespace rankscope {
namespace {

struct Group {
  const Item* largest = nullptr;
  Cost cost;
  std::map<int, Time> by_rank;
};

std::vector<Group> group_items(const Trace& trace, const std::vector<Item>& items) {
  std::vector<Group> groups;
  std::map<std::string, size_t> places;
  const auto polling = std::ranges::find(trace.unseen, window_polling, &Unseen::kind);
  for (const Item& item : items) {
    // What looks like such a rank's delay may be its own wait.
    if (polling != trace.unseen.end() && std::ranges::binary_search(polling->ranks, item.rank)) continue;
    const size_t place = places.try_emplace(group_of(trace, item), groups.size()).first->second;
    if (place == groups.size()) groups.push_back({&item});
    groups[place].cost.add(item.cost);
    groups[place].by_rank[item.rank] += static_cast<Time>(item.cost.all);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.cost.all; });
  return groups;
}

std::string describe_symptoms(const Trace& trace, const Cause& cause, const Cost& cost,
                              const std::set<int>& waiting) {
  std::vector<std::pair<uint32_t, Time>> sites;
  for (const auto& [key, time] : cause.symptoms) {
    if (sites.empty() || sites.back().first != key.first) sites.emplace_back(key.first, 0);
    sites.back().second += time;
  }
  std::ranges::stable_sort(sites, std::greater(), &std::pair<uint32_t, Time>::second);
  std::vector<std::string> places;
  for (size_t i = 0; i < std::min<size_t>(sites.size(), 2) && 4 * sites[i].second >= sites[0].second; ++i)
    places.push_back(describe_site(trace, SiteId(sites[i].first)));
  if (places.empty() || waiting.empty()) return "";
  const std::vector<int> ranks(waiting.begin(), waiting.end());
  // These are the waits for all that its ranks did, so the largest may be those for another cause.
  double others = -cost.all;
  for (const auto& [site, time] : sites) others += static_cast<double>(time);
  const bool is_own = 3 * others < cost.all || static_cast<double>(sites[0].second) - others > cost.all / 2 ||
                      !cost.peak.site.exists();
  if (!is_own) places = {describe_site(trace, cost.peak.site)};
  return fmt::format(" {} {} for it{} in {}.", capitalised(show_ranks(ranks)),
                     ranks.size() == 1 ? "waits" : "wait",
                     !is_own                        ? ", at worst"
                     : sites.size() > places.size() ? ", mostly"
                                                    : "",
                     show_list(places));
}

/// The line on which the ranks sleep, if that explains a delay which has no samples.
std::optional<LocationId> sleeping_line(const Run& run, const Group& group, const std::vector<int>& ranks) {
  const Item& item = *group.largest;
  if (item.line.exists() || !item.activity.is_own_code()) return std::nullopt;
  const Selection all(run.trace);
  const auto line = Glimpsed(run.engine.get<Timelines>(), all, ranks, resources::Glimpse::Kind::asleep)
                        .line(&item.activity);
  if (!line) return std::nullopt;
  const auto time = run.engine.get<TimeUse>(all);
  Time asleep = 0;
  for (const int rank : ranks) asleep += time->ranks[rank][Spent::asleep];
  const auto others = static_cast<double>(std::max<size_t>(run.trace.ranks.size() - 1, 1));
  return 2 * static_cast<double>(asleep) * others >= group.cost.all ? line : std::nullopt;
}

/// A rank that stands far out is not listed along with thousands that each add a little noise.
std::vector<int> late_ranks(const Group& group) {
  constexpr Time far = 20;
  TimeByRank times(group.by_rank.begin(), group.by_rank.end());
  const Time most = std::ranges::max(times, {}, &TimeByRank::value_type::second).second;
  std::erase_if(times, [&](const auto& entry) { return entry.second < most / far; });
  return main_ranks(std::move(times));
}

Cause describe_cause(const Run& run, const Delays& delays, const Group& group, Time total) {
  const Trace& trace = run.trace;
  const Item& item = *group.largest;
  Cause cause{{.kind = "cause",
               .title = "Delay",
               .seconds = group.cost.all / 1e9,
               .share = group.cost.all / static_cast<double>(total),
               .ranks = late_ranks(group)}};
  cause.largest = item;
  Finding& finding = cause.finding;
  const auto sleep = sleeping_line(run, group, finding.ranks);
  const Item named = sleep ? Item{.line = *sleep} : item;
  cause.is_asleep = sleep.has_value();
  set_place(finding, location_of(trace, named));
  std::set<int> waiting;
  for (const int rank : finding.ranks) {
    const Symptoms& symptoms = delays.symptoms[rank];
    for (const auto& [site, time] : symptoms.by_site) cause.symptoms[site] += time;
    waiting.insert(symptoms.ranks.begin(), symptoms.ranks.end());
  }
  const bool is_among_threads =
      cause.shows_mostly([&](SiteId site, WaitKind) { return is_between_threads(trace, site); });
  const bool takes_turns =
      !is_among_threads && finding.ranks.size() > 1 && std::ranges::includes(finding.ranks, waiting);
  // The stages of a pipeline wait for each other's results, even if one of them is always the slower.
  const bool is_relay = takes_turns && cause.shows_mostly_as(WaitKind::late_sender);
  const std::string caller =
      item.called_from.exists() ? describe_location(trace.locations[item.called_from]) : "";
  const bool is_away = cause.shows_mostly_as(WaitKind::wait_for_progress);
  finding.message = fmt::format(
      "{} {} in {}{}.",
      is_among_threads ? "A thread of " + show_ranks(finding.ranks) : capitalised(show_ranks(finding.ranks)),
      is_away       ? (finding.ranks.size() == 1 ? "stays outside MPI" : "stay outside MPI")
      : is_relay    ? "hold each other up by turns"
      : takes_turns ? "take turns at being slower"
      : sleep       ? (finding.ranks.size() == 1 || is_among_threads ? "sleeps" : "sleep")
      : finding.ranks.size() == 1 || is_among_threads ? "spends longer than the others"
                                                      : "spend longer than the others",
      describe_item(trace, named), caller.empty() ? "" : ", called from " + caller);
  if (!takes_turns && !is_among_threads)
    std::erase_if(waiting, [&](int rank) { return std::ranges::binary_search(finding.ranks, rank); });
  finding.message += describe_symptoms(trace, cause, group.cost, waiting);
  const auto [worst, its_cost] =
      *std::ranges::max_element(group.by_rank, {}, [](const auto& one) { return one.second; });
  if (const double part = static_cast<double>(its_cost) / group.cost.all; is_relay && 3 * part > 2)
    finding.message += fmt::format(" Rank {} causes {} of that.", worst, show_share(part));
  if (is_away)
    finding.message +=
        " This MPI serves a one-sided call only while its target is in MPI too. If the others have work to "
        "go on with, call MPI_Iprobe now and then in that code, or turn on the library's asynchronous "
        "progress.";
  if (trace.is_excerpt && !item.line.exists() && item.activity.is_own_code() && !item.activity.site.exists())
    finding.message +=
        " The profiler's own start may be the cause; profile several steps, and leave out the first with "
        "--phase iteration:2-N.";
  if (const double knock_on = 1 - group.cost.direct / group.cost.all; knock_on > 0.1)
    finding.message +=
        fmt::format(" {} of the cost is knock-on, through chains of waits.", show_share(knock_on));
  finding.start_s = seconds(group.cost.peak.wait.begin);
  finding.end_s = seconds(group.cost.peak.wait.end);
  const std::string kind(kind_of(trace, item));
  const bool is_stall = kind == "io" || kind == "paging" || kind == "probes";
  if (is_stall) finding.title = kind == "io" ? "Delay by I/O" : "Delay by " + kind;
  if (kind == "paging" && !item.activity.line.exists())
    finding.message += " That is an estimate from counters of page faults; record --faults finds the lines.";
  finding.next = run.command_line(is_stall ? kind : "profile", fmt::format("--ranks {}", item.rank));
  return cause;
}

std::vector<Cause> causes_of(const Run& run, const Delays& delays, const std::vector<Item>& items) {
  const Time total = rank_time(run.trace, run.selection);
  const std::vector<Group> groups = group_items(run.trace, items);
  double unexplained = 0;
  for (const Group& group : groups) unexplained += group.cost.all;
  std::vector<Cause> causes;
  for (const Group& group : groups) {
    if (!deserves_finding(static_cast<Time>(group.cost.all), static_cast<Time>(unexplained), causes.size(),
                          total))
      break;
    causes.push_back(describe_cause(run, delays, group, total));
    unexplained -= group.cost.all;
  }
  return causes;
}

}  // namespace

std::vector<Cause> find_causes(const Run& run, const std::vector<Item>& items) {
  return causes_of(run, *run.engine.get<Delays>(run.selection), items);
}

std::vector<Cause> find_causes_between_ranks(const Run& run) {
  if (!run.trace.has_constructs()) return find_causes(run, delay_items(run));
  const auto delays = run.engine.get<RankDelays>(run.selection);
  return causes_of(run, *delays, all_items(run.engine.get<Timelines>(), delays->charges));
}

}  // namespace rankscope
