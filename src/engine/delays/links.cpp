#include "engine/delays/links.hpp"

#include <numeric>
#include <queue>

namespace rankscope {
namespace {

std::vector<uint32_t> counts_of(WaitLinks links) {
  std::vector<uint32_t> counts;
  for (const Column<WaitLink>& own : links) counts.push_back(own.size());
  return counts;
}

/// The place of that wait's link, if it has one.
std::optional<size_t> link_of(const Column<WaitLink>& links, uint32_t wait, size_t hint) {
  const size_t place = gallop(links.size(), hint, [&](size_t at) { return links[at].wait >= wait; });
  return place < links.size() && links[place].wait == wait ? std::optional(place) : std::nullopt;
}

/// Among waits that end at the same moment, those further down a chain go first.
int tie_depth(WaitLinks links, const WaitLink& link, std::span<const uint32_t> hints) {
  constexpr int deepest = 256;
  int depth = 0;
  for (const WaitLink* at = &link; at != nullptr && depth < deepest && at->is_tied != 0; ++depth) {
    const auto next = link_of(links[at->other], at->end - 1, hints[at->other]);
    at = next ? &links[at->other][*next] : nullptr;
  }
  return depth;
}

}  // namespace

ChainOrder order_chains(WaitLinks links) {
  ChainOrder order;
  std::vector<uint32_t> left = counts_of(links);
  order.timelines.reserve(std::accumulate(left.begin(), left.end(), size_t{0}));
  std::vector<uint32_t> last_taken(links.size(), UINT32_MAX);  // the wait, by timeline
  std::priority_queue<std::pair<Time, uint64_t>> latest;
  const auto push_next = [&](uint32_t timeline) {
    if (left[timeline] == 0) return;
    const WaitLink& link = links[timeline][left[timeline] - 1];
    latest.emplace(link.ended, static_cast<uint64_t>(tie_depth(links, link, left)) << 32 | timeline);
    if (left[timeline] > 1) __builtin_prefetch(&link - 1);
  };
  for (uint32_t timeline = 0; timeline < links.size(); ++timeline) push_next(timeline);
  for (uint32_t timeline = 0; !latest.empty(); push_next(timeline)) {
    timeline = static_cast<uint32_t>(latest.top().second);
    latest.pop();
    order.timelines.push_back(timeline);
    const WaitLink& link = links[timeline][--left[timeline]];
    last_taken[timeline] = link.wait;
    if (link.end > last_taken[link.other])
      order.cuts.push_back({timeline, left[timeline], std::max(link.first, last_taken[link.other])});
  }
  return order;
}

std::vector<Column<int32_t>> find_roots(WaitLinks links, const ChainOrder& order) {
  std::vector<Column<int32_t>> roots(links.size());
  for (size_t timeline = 0; timeline < links.size(); ++timeline)
    roots[timeline].reserve(links[timeline].size());
  for (const uint32_t timeline : std::views::reverse(std::span(order.timelines))) {
    const WaitLink& link = links[timeline][roots[timeline].size()];
    __builtin_prefetch(&link + 2);
    const auto next =
        link.leads_on() ? link_of(links[link.other], link.longest, roots[link.other].size()) : std::nullopt;
    roots[timeline].push_back(next ? roots[link.other][*next] : link.root);
  }
  return roots;
}

std::vector<Column<double>> pass_back(WaitLinks links, const ChainOrder& order,
                                      std::span<const Column<double>> selected) {
  // Until its wait is settled, each holds the change from there backwards.
  std::vector<Column<double>> rates(links.size());
  struct Sweep {
    uint32_t settled = UINT32_MAX;  ///< from this wait on
    double rate = 0;
  };
  std::vector<Sweep> sweeps(links.size());
  const auto settle = [&](uint32_t timeline, uint32_t first) {
    Sweep& sweep = sweeps[timeline];
    for (size_t wait = std::min<size_t>(sweep.settled, rates[timeline].size()); wait-- > first;)
      rates[timeline][wait] = std::max(0.0, sweep.rate += rates[timeline][wait]);
    sweep.settled = first;
    return std::max(0.0, sweep.rate);
  };
  std::vector<uint32_t> left = counts_of(links);
  for (const uint32_t timeline : order.timelines) {
    const uint32_t place = --left[timeline];
    const WaitLink& link = links[timeline][place];
    if (place > 1) __builtin_prefetch(&link - 2);
    const double cost =
        selected[timeline][place] + settle(timeline, link.wait) * static_cast<double>(link.length);
    if (link.passed_on == 0) continue;
    const double rate = cost * link.passed_on / static_cast<double>(link.behind);
    Column<double>& changes = rates[link.other];
    if (changes.size() < link.end) changes.resize(link.end);
    changes[link.end - 1] += rate;
    if (link.first > 0) changes[link.first - 1] -= rate;
  }
  for (uint32_t timeline = 0; timeline < links.size(); ++timeline) settle(timeline, 0);
  return rates;
}

}  // namespace rankscope
