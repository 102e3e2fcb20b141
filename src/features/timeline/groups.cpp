// Groups of ranks that make the same calls and compute about as long.
#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/route.hpp"
#include "features/timeline/feature.hpp"

namespace rankscope::server {

std::string answer_groups(const Query& query) {
  const Trace& trace = query.trace();
  const Selection selection = query.selection();
  const Efficiency efficiency = measure_efficiency(trace, selection);
  using Calls = std::vector<std::pair<uint32_t, uint64_t>>;  // how often each site was called, polls aside
  const auto calls = map_in_parallel(efficiency.ranks.size(), [&](size_t index) {
    std::map<uint32_t, uint64_t> by_site;
    for (const Call& call : trace.ranks[efficiency.ranks[index]].calls)
      if (!call.is(Call::folded) && selection.touches(efficiency.ranks[index], call)) ++by_site[call.site];
    return Calls(by_site.begin(), by_site.end());
  });
  std::map<Calls, std::multimap<Time, int>> alike;
  for (size_t i = 0; i < calls.size(); ++i)
    alike[calls[i]].emplace(efficiency.useful[i], efficiency.ranks[i]);
  std::map<int, Object> groups;
  for (const auto& [sites, ranks] : alike) {
    uint64_t total = 0;
    for (const auto& [site, count] : sites) total += count;
    for (auto first = ranks.begin(); first != ranks.end();) {
      const auto end = ranks.upper_bound(first->first + efficiency.span / 10);
      std::vector<int> members;
      double useful = 0;
      for (; first != end; ++first) {
        members.push_back(first->second);
        useful += seconds(first->first);
      }
      std::ranges::sort(members);
      groups[members.front()]
          .add("ranks", members)
          .add("calls", total)
          .add("useful_s", useful / static_cast<double>(members.size()));
    }
  }
  std::vector<Object> list;
  list.reserve(groups.size());
  for (const auto& [rank, group] : groups) list.push_back(group);
  return Object().add_objects("groups", list).text();
}

}  // namespace rankscope::server
