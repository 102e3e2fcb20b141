#include "features/patterns/found.hpp"

#include <mutex>
#include <ranges>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope::patterns {
namespace {

/// Adds one rank's share to the costs. All ranks do so at once, a batch at a time.
struct RankCosts {
  Found& found;
  const int number;
  const NarrowColumn& waiting;
  std::mutex& mutex;
  const Selection& selection = found.run.selection;
  const Rank& rank = found.run.trace.ranks[number];
  const bool is_selected = selection.has_rank(number);
  std::vector<bool> is_counted = std::vector<bool>(rank.calls.size());
  std::vector<std::pair<uint32_t, Cost>> batch{};
  int64_t messages = 0, explained = 0;

  [[gnu::flatten]] void measure() {
    for (const Op& op : rank.ops) add_operation(op);
    for (const Await& await : rank.awaits) add_polls(await);
    flush();
  }

  /// A probe belongs with the message that it saw.
  InstanceId owner_of(const Op& op) const {
    const Envelope& envelope = rank.envelope(op);
    return envelope.kind == OpKind::probe && op.link.exists() ? found.owner_of(envelope.peer, op.link)
                                                              : found.owner_of(number, op.id);
  }

  void add_operation(const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    const bool is_send = envelope.kind == OpKind::send && envelope.is_message();
    const bool counts = (is_send || envelope.kind == OpKind::remote_access) && is_selected &&
                        selection.contains(number, rank.calls[op.post].enter);
    if (counts && is_send) ++messages;
    const InstanceId owner = owner_of(op);
    if (!owner.exists()) return;
    Cost& share = share_of(owner);
    add_call(op.post, share);
    if (op.done.exists() && op.done != op.post) add_call(op.done, share);
    if (!counts) return;
    ++share.messages;
    share.bytes += is_send ? envelope.bytes : envelope.bytes + envelope.received;
    if (is_send && !found.matches.instances[owner].broken) ++explained;
  }

  /// An open call, or a run of polls, counts for the instance of the first operation that it still awaits.
  void add_polls(const Await& await) {
    CallId call = await.call;
    const CallId last = await.until.exists() ? await.until : await.call;
    rank.for_each_op(await, [&](OpId op) {
      const InstanceId owner = owner_of(rank.ops[op]);
      while (owner.exists() && call <= last && !rank.is_complete_before(op, call)) {
        const bool is_new = !is_counted[call];
        const auto rows =
            rank.calls[call].is(Call::folded) ? rank.rows_of_run(call) : std::span<const Fold>();
        if (is_new && rows.empty()) add_call(call, share_of(owner));
        for (const Fold& row : rows.first(is_new ? rows.size() : 0)) add_call(row.call, share_of(owner));
        const Fold* next = rows.data() + rows.size();
        call = rows.empty() || next == rank.folds.end() ? CallId() : next->call;
      }
    });
  }

  void add_call(CallId id, Cost& share) {
    const Call& call = rank.calls[id];
    share.span = {std::min(share.span.begin, call.enter), std::max(share.span.end, call.leave)};
    share.selected = share.selected || (is_selected && selection.touches(number, call));
    if (!is_selected || is_counted[id]) return;
    is_counted[id] = true;
    share.waiting += static_cast<Time>(waiting[id]);
    share.in_mpi += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
  }

  Cost& share_of(InstanceId instance) {
    constexpr size_t largest_batch = 1024;
    const uint32_t lot = found.lot_of[instance];
    for (size_t back = 1; back <= std::min<size_t>(batch.size(), 4); ++back)  // a few lots may take turns
      if (batch[batch.size() - back].first == lot) return batch[batch.size() - back].second;
    if (batch.size() == largest_batch) flush();
    return batch.emplace_back(lot, Cost()).second;
  }

  void flush() {
    const std::lock_guard lock(mutex);
    for (const auto& [lot, share] : batch) found.lots[lot].add(share);
    batch.clear();
    found.messages += std::exchange(messages, 0);
    found.explained += std::exchange(explained, 0);
  }
};

/// For each rank and call, the selected part of its waits.
std::vector<NarrowColumn> waiting_by_call(const Engine& engine, const Selection& selection) {
  return map_in_parallel(engine.trace.ranks.size(), [&](int number) {
    const Rank& rank = engine.trace.ranks[number];
    NarrowColumn waiting;
    waiting.reserve(rank.calls.size());
    Time sum = 0;
    const auto go_to = [&](size_t call) {
      while (waiting.size() < call) waiting.push_back(std::exchange(sum, 0));
    };
    engine.get<Waits>().stream(number, [&](std::span<const Wait> some) __attribute__((flatten)) {
      for (const Wait& wait : some) {
        go_to(wait.call);
        sum += time_lost(rank, number, wait, selection);
      }
    });
    go_to(rank.calls.size());
    return waiting;
  });
}

/// Cuts fellows at long pauses and broken ones, which are a part by themselves. Nine pauses in ten count as
/// usual, so that several instances an iteration still make one run.
std::vector<std::span<const InstanceId>> cut_into_runs(const Found& found,
                                                       std::span<const InstanceId> fellows) {
  const auto instance = [&](size_t at) { return found.matches.instances[fellows[at]]; };
  std::vector<uint32_t> pauses(fellows.size());  // before each, in events of the rank that has its first item
  for (size_t at = 1; at < fellows.size(); ++at)
    pauses[at] = std::abs(int64_t{found.graph.items[instance(at).first].send_step} -
                          found.graph.items[instance(at - 1).first].send_step);
  int64_t longest = 16;
  if (std::ranges::any_of(pauses, [&](uint32_t pause) { return pause > longest; }))
    longest += 4 * int64_t{quantile(std::vector(pauses.begin() + 1, pauses.end()), 0.9)};
  std::vector<std::span<const InstanceId>> runs;
  for (size_t begin = 0, end = 1; end <= fellows.size(); ++end)
    if (end == fellows.size() || pauses[end] > longest || instance(end).broken || instance(end - 1).broken)
      runs.push_back(fellows.first(end).subspan(std::exchange(begin, end)));
  return runs;
}

/// The search mostly finds fellows in order, and only then is the place of a broken one sure.
void sort_by_start(const Found& found, std::vector<InstanceId>& fellows) {
  const auto first_of = [&](InstanceId id) { return found.matches.instances[id].first; };
  const auto is_whole = [&](InstanceId id) { return !found.matches.instances[id].broken; };
  if (std::ranges::is_sorted(fellows | std::views::filter(is_whole), {}, first_of)) return;
  std::ranges::stable_sort(fellows, {}, [&](InstanceId id) { return found.graph.sent_at(first_of(id)); });
}

}  // namespace

Found::Found(const Run& searched, const Request& request, bool each, std::optional<size_t> alone)
    : run(searched),
      plan(request),
      graph(run.trace, std::ranges::any_of(plan.library.patterns(), &Pattern::has_transfers)) {
  const SearchOptions options =
      alone ? SearchOptions{{plan.options.expected[*alone]}, {}, {}, plan.options.gap} : plan.options;
  std::vector<NarrowColumn> waiting;
  for_each_in_parallel(2, [&](size_t job) {  // the search leaves cores idle
    if (job == 0) matches = search(graph, options);
    if (job == 1) waiting = waiting_by_call(run.engine, run.selection);
  });
  series.resize(matches.placed.size());
  for (size_t index = 0; index < series.size(); ++index) series[index].reserve(matches.placed[index].count);
  for (InstanceId id(0); id < matches.instances.size(); ++id)
    series[matches.instances[id].placed].push_back(id);

  const bool lumps = !each && run.selection == Selection(run.trace);
  std::vector<std::span<const InstanceId>> parts;
  lot_of.resize(matches.instances.size());
  lots.reserve(lumps ? 0 : lot_of.size());
  for (std::vector<InstanceId>& fellows : series) {
    sort_by_start(*this, fellows);
    for (const auto part : cut_into_runs(*this, fellows))
      for (const InstanceId id : parts.emplace_back(part)) {
        if (!lumps || id == part.front()) lots.emplace_back();
        lot_of[id] = lots.size() - 1;
      }
  }
  std::mutex mutex;
  for_each_in_parallel(waiting.size(),
                       [&](int rank) { RankCosts{*this, rank, waiting[rank], mutex}.measure(); });
  for (const auto part : parts) {
    InstanceRun sum;
    for (const InstanceId id : part.first(lumps ? 1 : part.size())) {
      if (!is_whole_and_selected(id)) continue;
      if (sum.count == 0) sum.first = id;
      sum.count += lumps ? std::ssize(part) : 1;
      sum.cost.add(cost_of(id));
    }
    if (sum.count > 0) runs.push_back(sum);
  }
  std::ranges::stable_sort(runs, {}, [](const InstanceRun& one) { return one.cost.span.begin; });
}

}  // namespace rankscope::patterns
