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

void WaitLinks::order_chains() {
  order_.reserve(size());
  std::vector<uint32_t> left(timelines());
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
    order_.push_back(timeline);
    WaitLink& link = (*this)[timeline][--left[timeline]];
    if (link.passed_on == 0) continue;
    const std::span<WaitLink> others = (*this)[link.other];
    link.end = std::max(link.first, std::min(link.end, left[link.other]));
    if (others[link.end].before == others[link.first].before) link.passed_on = 0;
  }
}

void WaitLinks::pass_back(std::span<double> costs) const {
  // By place: the change, from there backwards, in the cost that each nanosecond of waiting takes on.
  std::vector<double> inflows(size());
  std::vector<double> rates(timelines());
  std::vector<size_t> next(starts_.begin() + 1, starts_.end());
  for (const uint32_t timeline : order_) {
    const size_t place = --next[timeline] - 1;
    const WaitLink& link = links_[place];
    rates[timeline] += inflows[place];
    costs[place] +=
        std::max(0.0, rates[timeline]) * static_cast<double>(links_[place + 1].before - link.before);
    if (link.passed_on == 0) continue;
    const size_t first = place_of(link.other, link.first);
    const size_t end = place_of(link.other, link.end);
    const double rate =
        costs[place] * link.passed_on / static_cast<double>(links_[end].before - links_[first].before);
    inflows[end - 1] += rate;
    if (link.first > 0) inflows[first - 1] -= rate;
  }
}

Time selected_time(const Timelines& timelines, const Timeline& timeline, const Wait& wait,
                   const Selection& selection, const WaitFilter& counts) {
  const Rank& rank = timelines.trace.ranks[timeline.rank];
  if (!selection.has_rank(timeline.rank) || wait.kind == WaitKind::wait_for_work) return 0;
  const bool is_free =
      !rank.is_working(timeline.thread) && is_between_threads(timelines.trace, rank.calls[wait.call].site);
  return is_free || (counts && !counts(rank.calls[wait.call].site, wait.kind))
             ? 0
             : time_lost(rank, timeline.rank, wait, selection);
}

}  // namespace rankscope
