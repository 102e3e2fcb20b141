#include "engine/waits/wait_states.hpp"

#include <array>

namespace rankscope {
namespace {

/// Of two ranks that arrive together, the lower one is named.
bool is_later(Time arrival, OpRef cause, const Wait& other) {
  return arrival > other.interval.end || (arrival == other.interval.end && cause.rank < other.cause.rank);
}

/// Adds the time for which `call` was held up by `op`, as if it waited for nothing else.
[[gnu::always_inline]] inline void add_candidate(const Trace& trace, const Rank& rank, const Op& op,
                                                 CallId id, Column<Wait>& waits) {
  const OpRef cause = Trace::partner(rank, op);
  if (!cause.exists()) return;
  const Time enter = rank.calls[id].enter;
  const Time arrival = trace.posting_call(cause).enter;
  if (arrival <= enter) return;
  const auto kind = kind_of_wait(rank.envelope(op).kind);
  if (!kind) return;
  // A send that was over before its receive was posted had been buffered.
  if (kind == WaitKind::late_receiver && op.done.exists() && arrival >= rank.calls[op.done].leave) return;
  const bool is_rival = !waits.empty() && waits.back().call == id && waits.back().kind == kind;
  if (is_rival && !is_later(arrival, cause, waits.back())) return;
  if (!is_rival) waits.push_back({});
  waits.back() = {{enter, arrival}, id, cause, *kind};
}

void add_awaited(const Trace& trace, const Rank& rank, const Await& await, Column<Wait>& waits) {
  const Op& op = rank.ops[await.op];
  const Call& call = rank.calls[await.call];
  if (!call.is(Call::folded)) return add_candidate(trace, rank, op, await.call, waits);
  for (const Fold* row = &rank.fold_of(call); row != rank.folds.end() && row->run == await.call; ++row)
    add_candidate(trace, rank, op, row->call, waits);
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

}  // namespace

const char* name_of(WaitKind kind) {
  constexpr std::array<const char*, wait_kind_count> names = {
      "late_sender",  "wait_at_barrier", "wait_at_nxn",  "late_broadcast",
      "early_reduce", "early_scan",      "late_receiver"};
  return names[static_cast<size_t>(kind)];
}

const char* title_of(WaitKind kind) {
  constexpr std::array<const char*, wait_kind_count> titles = {
      "Late sender",  "Wait at barrier", "Wait in a collective", "Late broadcast",
      "Early reduce", "Early scan",      "Late receiver"};
  return titles[static_cast<size_t>(kind)];
}

void for_each_batch_of_waits(const Trace& trace, const Rank& rank,
                             const std::function<void(std::span<const Wait>)>& use) {
  constexpr size_t batch = 1024;
  Column<Wait> candidates;
  const Await* await = rank.awaits.begin();
  const auto finish_before = [&](uint32_t call) {
    for (; await != rank.awaits.end() && await->call < call; ++await)
      add_awaited(trace, rank, *await, candidates);
    if (!std::ranges::is_sorted(candidates, {}, &Wait::call))
      std::ranges::stable_sort(candidates, {}, &Wait::call);
    Wait* const end = std::ranges::lower_bound(candidates, call, std::less(), &Wait::call);
    use(divide_calls(rank, {candidates.begin(), end}));
    candidates.resize(std::shift_left(candidates.begin(), candidates.end(), end - candidates.begin()) -
                      candidates.begin());
  };
  // With several threads, an operation may be completed by a call in an earlier row.
  size_t limit = rank.threads.size() > 1 ? SIZE_MAX : batch;
  for (const Op& op : rank.ops) {
    if (candidates.size() >= limit) [[unlikely]] {
      finish_before(op.post);
      limit = batch + 2 * candidates.size();
    }
    if (op.done.exists()) add_candidate(trace, rank, op, op.done, candidates);
  }
  finish_before(CallId::none);
}

Column<Wait> find_waits(const Trace& trace, const Rank& rank) {
  Column<Wait> waits;
  for_each_batch_of_waits(trace, rank, [&](std::span<const Wait> batch) {
    for (const Wait& wait : batch) waits.push_back(wait);
  });
  return waits;
}

}  // namespace rankscope
