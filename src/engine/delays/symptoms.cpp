#include "engine/delays/symptoms.hpp"

namespace rankscope {

std::vector<Symptoms> find_symptoms(const Chains& chains, const Selection& selection,
                                    const WaitFilter& counts) {
  const auto& [timelines, links, roots] = chains;
  std::vector<Symptoms> symptoms(timelines.trace.ranks.size());
  struct {  // neighbouring waits mostly add to the same entry
    int root = -1;
    std::pair<uint32_t, WaitKind> site;
    Time* sum = nullptr;
  } last;
  for (size_t index = 0; index < timelines.threads.size(); ++index) {
    const Timeline& timeline = timelines.threads[index];
    for (size_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      const Time time = selected_time(timelines, timeline, wait, selection, counts);
      if (time == 0) continue;
      const int root = roots[links.place_of(index, i)];
      Symptoms& seen = symptoms[root];
      const std::pair<uint32_t, WaitKind> site(timelines.trace.ranks[timeline.rank].calls[wait.call].site,
                                               wait.kind);
      if (seen.ranks.empty() || seen.ranks.back() != timeline.rank) seen.ranks.push_back(timeline.rank);
      if (last.root != root || last.site != site) last = {root, site, &seen.by_site[site]};
      *last.sum += time;
    }
  }
  return symptoms;
}

}  // namespace rankscope
