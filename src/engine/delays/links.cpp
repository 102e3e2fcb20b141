#include "engine/delays/links.hpp"

#include <queue>

namespace rankscope {

WaitLinks::WaitLinks(std::span<const Timeline> timelines) {
  for (const Timeline& timeline : timelines) starts_.push_back(starts_.back() + timeline.waits.size() + 1);
  links_ = std::make_unique_for_overwrite<WaitLink[]>(size());
}

/// Among waits that end at the same moment, those further down a chain go first.
int WaitLinks::tie_depth(const WaitLink& link) const {
  constexpr int deepest = 256;
  int depth = 0;
  for (const WaitLink* at = &link; depth < deepest && at->passed_on > 0 && at->is_tied != 0; ++depth)
    at = &(*this)[at->other][at->end - 1];
  return depth;
}

void WaitLinks::pass_costs_back() {
  std::vector<uint32_t> left(timelines());
  std::vector<double> rates(timelines());
  std::priority_queue<std::tuple<Time, int, uint32_t>> latest;
  const auto push_next = [&](uint32_t timeline) {
    if (left[timeline] == 0) return;
    const WaitLink& link = (*this)[timeline][left[timeline] - 1];
    latest.emplace(link.ended, tie_depth(link), timeline);
    // What its turn will need.
    if (left[timeline] > 1) __builtin_prefetch(&(&link - 1)->ended);
    __builtin_prefetch(&(*this)[link.other][link.first].before);
  };
  for (uint32_t timeline = 0; timeline < timelines(); ++timeline) {
    left[timeline] = (*this)[timeline].size() - 1;
    push_next(timeline);
  }
  for (uint32_t timeline = 0; !latest.empty(); push_next(timeline)) {
    timeline = std::get<2>(latest.top());
    latest.pop();
    const std::span<WaitLink> own = (*this)[timeline].subspan(--left[timeline]);
    WaitLink& link = own[0];
    rates[timeline] += link.inflow;
    link.cost += std::max(0.0, rates[timeline]) * static_cast<double>(own[1].before - link.before);
    if (link.passed_on == 0) continue;
    const std::span<WaitLink> others = (*this)[link.other];
    link.end = std::max(link.first, std::min(link.end, left[link.other]));
    const Time length = others[link.end].before - others[link.first].before;
    if (length == 0) {
      link.passed_on = 0;
      continue;
    }
    const double rate = link.cost * link.passed_on / static_cast<double>(length);
    others[link.end - 1].inflow += rate;
    if (link.first > 0) others[link.first - 1].inflow -= rate;
  }
}

Time selected_time(const Timelines& activities, const Timeline& timeline, const Wait& wait,
                   const Selection& selection) {
  return selection.has_rank(timeline.rank)
             ? time_lost(activities.trace.ranks[timeline.rank], timeline.rank, wait, selection)
             : 0;
}

}  // namespace rankscope
