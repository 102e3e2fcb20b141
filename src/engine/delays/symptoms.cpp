#include "engine/delays/symptoms.hpp"

#include <atomic>

#include "base/parallel.hpp"

namespace rankscope {
namespace {

/// Of the last few waits that a link passes cost to.
uint32_t longest_behind(const Timeline& other, const WaitLink& link) {
  constexpr uint32_t few = 8;
  const auto last = other.waits.first(link.end).last(std::min(few, link.end - link.first));
  return &*std::ranges::max_element(last, {}, [](const Wait& wait) { return wait.interval.length(); }) -
         other.waits.data();
}

/// By the place of each link, the rank at the end of its chain. Threads that follow the same chain at once
/// come to the same answer.
std::vector<int> find_roots(std::span<const Timeline> timelines, const WaitLinks& links) {
  std::vector<int> roots(links.size(), -1);
  for_each_in_parallel(timelines.size(), [&](size_t first_timeline) {
    std::vector<size_t> chain;
    for (size_t first = 0; first < timelines[first_timeline].waits.size(); ++first) {
      int root = -1;
      for (size_t timeline = first_timeline, wait = first; root < 0;) {
        root = std::atomic_ref(roots[chain.emplace_back(links.place_of(timeline, wait))])
                   .load(std::memory_order_relaxed);
        if (root >= 0) break;
        const WaitLink& link = links[timeline][wait];
        timeline = link.other;
        if (link.passed_on > 0.5)
          wait = longest_behind(timelines[timeline], link);
        else
          root = timelines[timeline].rank;
      }
      for (const size_t place : chain) std::atomic_ref(roots[place]).store(root, std::memory_order_relaxed);
      chain.clear();
    }
  });
  return roots;
}

}  // namespace

std::vector<Symptoms> find_symptoms(const Timelines& activities, const WaitLinks& links,
                                    const Selection& selection) {
  const std::vector<int> roots = find_roots(activities.timelines, links);
  std::vector<Symptoms> symptoms(activities.trace.ranks.size());
  struct {  // neighbouring waits mostly add to the same entry
    int root = -1;
    std::pair<uint32_t, WaitKind> site;
    Time* sum = nullptr;
  } last;
  const auto badness = [](Interval interval) { return std::pair(interval.length(), -interval.end); };
  for (size_t index = 0; index < activities.timelines.size(); ++index) {
    const Timeline& timeline = activities.timelines[index];
    for (size_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      const Time time = selected_time(activities, timeline, wait, selection);
      if (time == 0) continue;
      const int root = roots[links.place_of(index, i)];
      Symptoms& seen = symptoms[root];
      const std::pair<uint32_t, WaitKind> site(activities.trace.ranks[timeline.rank].calls[wait.call].site,
                                               wait.kind);
      if (seen.ranks.empty() || seen.ranks.back() != timeline.rank) seen.ranks.push_back(timeline.rank);
      if (last.root != root || last.site != site) last = {root, site, &seen.by_site[site]};
      *last.sum += time;
      if (badness(wait.interval) > badness(seen.worst)) seen.worst = wait.interval;
    }
  }
  return symptoms;
}

}  // namespace rankscope
