#include "engine/delays/chains.hpp"

#include "engine/delays/excess.hpp"
#include "engine/delays/meetings.hpp"

namespace rankscope {
namespace {

class Linker {
 public:
  explicit Linker(const Timelines& timelines)
      : timelines_(timelines), totals_(share_out(timelines.threads.size(), [&](size_t index) {
          const Timeline& timeline = timelines.threads[index];
          Column<Time> totals;
          totals.push_back(0);
          for (uint32_t first = 0; first + stride <= timeline.waits.size(); first += stride)
            totals.push_back(totals.back() + sum_of(timeline, first, first + stride));
          return totals;
        })) {}

  Column<WaitLink> links_of(const Timeline& timeline, const Column<Time>& meetings) const {
    Column<WaitLink> links;
    Excess excess(timelines_);
    std::array<size_t, 64> hints{};
    for (uint32_t i = 0; i < timeline.waits.size(); ++i) {
      const Wait& wait = timeline.waits[i];
      uint32_t other = timelines_.cause_of(wait);
      if (timelines_.has_paths) [[unlikely]] {
        if (is_within_rank(timelines_.trace, timeline, wait)) continue;
        excess.measure(timeline, wait, other, meetings[i]);
        other = excess.waited_on;
      }
      const auto others = timelines_.threads[other].waits;
      size_t& hint = hints[other % hints.size()];
      const auto ended_by = [&](Time time) __attribute__((flatten)) -> uint32_t {
        return gallop(others.size(), hint, [&](size_t j) { return others[j].interval.end > time; });
      };
      const uint32_t end = hint = ended_by(wait.interval.end);
      if (end == 0 || others[end - 1].interval.end <= meetings[i]) continue;
      if (!timelines_.has_paths) excess.measure(timeline, wait, other, meetings[i]);
      if (excess.waiting == 0) continue;
      WaitLink link{.ended = wait.interval.end,
                    .length = length_of(timelines_.trace.ranks[timeline.rank], wait),
                    .passed_on = static_cast<float>(excess.waiting) /
                                 static_cast<float>(excess.waiting + excess.mpi + excess.computing),
                    .wait = i,
                    .other = other,
                    .is_tied = others[end - 1].interval.end == wait.interval.end,
                    .first = ended_by(meetings[i])};
      set_end(link, end);
      links.push_back(link);
    }
    return links;
  }

  void set_end(WaitLink& link, uint32_t end) const {
    const Timeline& other = timelines_.threads[link.other];
    link.end = end;
    link.behind = waiting_in(link.other, link.first, end);
    if (link.behind == 0) link.passed_on = 0;
    link.root = other.rank;
    if (!link.leads_on()) return;
    constexpr uint32_t few = 8;
    const Wait& longest = *std::ranges::max_element(
        other.waits.first(end).last(std::min(few, end - link.first)), {},
        [&](const Wait& wait) { return is_passed(other, wait) ? 0 : wait.interval.length(); });
    link.longest = &longest - other.waits.data();
    link.root = longest.cause.rank;
  }

 private:
  static constexpr uint32_t stride = 16;

  /// Paths lead through it, so it takes no cost.
  bool is_passed(const Timeline& timeline, const Wait& wait) const {
    return timelines_.has_paths && is_within_rank(timelines_.trace, timeline, wait);
  }

  Time sum_of(const Timeline& timeline, uint32_t first, uint32_t end) const {
    Time sum = 0;
    for (uint32_t i = first; i < end; ++i)
      if (!is_passed(timeline, timeline.waits[i]))
        sum += length_of(timelines_.trace.ranks[timeline.rank], timeline.waits[i]);
    return sum;
  }

  Time waiting_in(uint32_t index, uint32_t first, uint32_t end) const {
    const Timeline& timeline = timelines_.threads[index];
    const auto before = [&](uint32_t wait) {
      return totals_[index][wait / stride] + sum_of(timeline, wait / stride * stride, wait);
    };
    return end <= first + stride ? sum_of(timeline, first, end) : before(end) - before(first);
  }

  const Timelines& timelines_;
  Shared<Column<Time>> totals_;  ///< by timeline: all its waiting before every `stride`th wait
};

}  // namespace

Chains::Chains(const Engine& engine) : timelines(engine.get<Timelines>()) {
  const size_t count = timelines.threads.size();
  {
    const Meetings meetings(timelines);
    std::optional<LibraryMeetings> in_library;
    if (timelines.has_paths) in_library.emplace(timelines);
    met = share_out(count, [&](size_t index) {
      Column<Time> times = meetings.before_waits_of(index);
      for (size_t wait = 0; in_library && wait < times.size(); ++wait)
        times[wait] = in_library->before(timelines.threads[index], wait).value_or(times[wait]);
      return times;
    });
  }
  const Linker linker(timelines);
  links =
      share_out(count, [&](size_t index) { return linker.links_of(timelines.threads[index], met[index]); });
  order_ = share_out(1, [&](size_t) { return order_chains(links); });
  if (!order().cuts.empty()) {
    for (const auto& [timeline, link, end] : order().cuts)
      if (spmd::share_of(count).has(timeline)) linker.set_end(links[timeline][link], end);
    links.storage = exchange_shares(links);
  }
  roots_ = share_out(1, [&](size_t) { return find_roots(links, order()); });
}

}  // namespace rankscope
