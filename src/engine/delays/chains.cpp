#include "engine/delays/chains.hpp"

#include <atomic>

#include "engine/delays/excess.hpp"
#include "engine/delays/meetings.hpp"

namespace rankscope {
namespace {

void link_waits(const Timelines& timelines, const Timeline& timeline, const Column<Time>& meetings,
                std::span<WaitLink> links) {
  const Rank& rank = timelines.trace.ranks[timeline.rank];
  Excess excess(timelines);
  std::array<size_t, 64> hints{};
  Time before = 0;
  for (size_t i = 0; i < timeline.waits.size(); ++i) {
    const Wait& wait = timeline.waits[i];
    WaitLink link{
        .met = meetings[i], .ended = wait.interval.end, .before = before, .other = timelines.cause_of(wait)};
    before += rank.busy_part(rank.calls[wait.call], wait.interval.length());
    const auto others = timelines.threads[link.other].waits;
    size_t& hint = hints[link.other % hints.size()];
    const auto ended_by = [&](Time time) {
      return hint = gallop(others.size(), hint, [&](size_t j) { return others[j].interval.end > time; });
    };
    link.first = ended_by(link.met);
    link.end = ended_by(wait.interval.end);
    if (link.first < link.end) {
      link.is_tied = others[link.end - 1].interval.end == link.ended ? 1 : 0;
      excess.measure(timeline, wait, link);
      link.passed_on = static_cast<float>(excess.waiting) /
                       static_cast<float>(std::max<Time>(1, excess.waiting + excess.mpi + excess.computing));
    }
    links[i] = link;
  }
  links.back() = {.before = before};
}

/// Of the last few waits that a link passes cost to.
uint32_t longest_behind(const Timeline& other, const WaitLink& link) {
  constexpr uint32_t few = 8;
  const auto last = other.waits.first(link.end).last(std::min(few, link.end - link.first));
  return &*std::ranges::max_element(last, {}, [](const Wait& wait) { return wait.interval.length(); }) -
         other.waits.data();
}

/// Threads that follow the same chain at once come to the same answer.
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

Chains::Chains(const Engine& engine) : timelines(engine.get<Timelines>()), links(timelines.threads) {
  {
    const Meetings meetings(timelines);
    for_each_in_parallel(timelines.threads.size(), [&](size_t index) {
      link_waits(timelines, timelines.threads[index], meetings.before_waits_of(index), links[index]);
    });
  }
  links.order_chains();
  roots = find_roots(timelines.threads, links);
}

}  // namespace rankscope
