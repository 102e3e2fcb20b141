#include "engine/waits/wait_states.hpp"

#include "trace/model/dependencies.hpp"

namespace rankscope {
namespace {

/// Of two ranks that arrive together, the lower one is named.
bool is_later(Time arrival, Wait::Cause cause, const Wait& other) {
  return arrival > other.interval.end || (arrival == other.interval.end && cause.rank < other.cause.rank);
}

/// Adds the time for which the call was held up, as if it waited for nothing else.
[[gnu::always_inline]] inline void add_candidate(const Rank& rank, const Edge& edge, Column<Wait>& waits) {
  const Time enter = rank.calls[edge.call].enter;
  if (edge.time <= enter) return;
  const Wait::Cause cause{edge.release.rank, edge.release.call};
  const bool is_rival = !waits.empty() && waits.back().call == edge.call && waits.back().kind == edge.kind;
  if (is_rival && !is_later(edge.time, cause, waits.back())) return;
  if (!is_rival) waits.push_back({});
  waits.back() = {{enter, edge.time}, edge.call, cause, edge.kind};
}

/// Keeps each call's latest arrival of each kind, and gives each kind only what the earlier ones left. The
/// candidates are in the order of their calls, and the waits take their place.
std::span<const Wait> divide_calls(const Rank& rank, std::span<Wait> waits) {
  size_t kept = 0;
  for (auto first = waits.begin(), end = first; first != waits.end(); first = end) {
    while (end != waits.end() && end->call == first->call) ++end;
    if (end - first > 1)
      std::sort(first, end, [](const Wait& a, const Wait& b) {
        return a.kind != b.kind ? a.kind < b.kind : is_later(a.interval.end, a.cause, b);
      });
    const Call& call = rank.calls[first->call];
    Time taken = call.enter;
    for (const Wait& wait : std::span(first, end)) {
      const Time until = std::min(wait.interval.end, call.leave);
      if (until <= taken) continue;
      waits[kept] = wait;
      waits[kept++].interval = {std::exchange(taken, until), until};
    }
  }
  return waits.first(kept);
}

void find_waits(const Trace& trace, const Rank& rank, const std::function<void(std::span<const Wait>)>& use) {
  Column<Wait> candidates;
  size_t left_over = 0;
  const auto finish_before = [&](CallId call) {
    // Those of calls far ahead would else be sorted again and again.
    if (call.exists() && candidates.size() < 2 * left_over) return;
    if (!std::ranges::is_sorted(candidates, {}, &Wait::call))
      std::ranges::stable_sort(candidates, {}, &Wait::call);
    Wait* const end = std::ranges::lower_bound(candidates, call, std::less(), &Wait::call);
    use(divide_calls(rank, {candidates.begin(), end}));
    left_over =
        std::shift_left(candidates.begin(), candidates.end(), end - candidates.begin()) - candidates.begin();
    candidates.resize(left_over);
  };
  for_each_dependency(
      trace, rank,
      [&](const Edge& edge) __attribute__((always_inline)) { add_candidate(rank, edge, candidates); },
      finish_before);
}

}  // namespace

std::span<const Wait> Waits::of(int rank) const {
  OfRank& own = ranks_[rank];
  std::call_once(own.once, [&] {
    find_waits(trace_, trace_.ranks[rank], [&](std::span<const Wait> batch) { own.waits.append(batch); });
    own.is_kept = true;
  });
  return own.waits;
}

void Waits::stream(int rank, const std::function<void(std::span<const Wait>)>& use) const {
  if (ranks_[rank].is_kept) return use(ranks_[rank].waits);
  find_waits(trace_, trace_.ranks[rank], use);
}

}  // namespace rankscope
