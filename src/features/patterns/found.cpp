#include "features/patterns/found.hpp"

#include <mutex>
#include <ranges>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope::patterns {
namespace {

NarrowColumn zeros(size_t count) {
  NarrowColumn column;
  column.reserve(count);
  while (column.size() < count) column.push_back(0);
  return column;
}

/// Adds one rank's share to the costs. All ranks do so at once, a batch at a time. With `has_all`, nothing
/// needs to be compared with the selection.
template <bool has_all>
struct RankCosts {
  Found& found;
  const int number;
  std::mutex& mutex;
  const Selection& selection = found.run.selection;
  const Rank& rank = found.run.trace.ranks[number];
  const bool is_selected = selection.has_rank(number);
  std::vector<bool> is_counted = std::vector<bool>(rank.calls.size());
  NarrowColumn counted_for = zeros(rank.calls.size());  ///< by call: 1 + its lot
  std::vector<std::pair<uint32_t, Cost>> batch{};
  int64_t messages = 0, explained = 0;

  [[gnu::flatten]] void measure() {
    for (const Op& op : rank.ops) add_operation(op);
    for (const Await& await : rank.awaits) add_polls(await);
    found.run.engine.get<Waits>().stream(number, [&](std::span<const Wait> some) __attribute__((flatten)) {
      for (const Wait& wait : some)
        if (const uint32_t lot = counted_for[wait.call]; lot > 0)
          share_of(lot - 1).waiting += time_lost(rank, number, wait, selection);
    });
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
    const bool counts = (is_send || envelope.kind == OpKind::remote_access) &&
                        (has_all || (is_selected && selection.contains(number, rank.calls[op.post].enter)));
    if (counts && is_send) ++messages;
    const InstanceId owner = owner_of(op);
    if (!owner.exists()) return;
    Cost& share = add_call(op.post, owner);
    if (op.done.exists() && op.done != op.post) add_call(op.done, owner);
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
        if (is_new && rows.empty()) add_call(call, owner);
        for (const Fold& row : rows.first(is_new ? rows.size() : 0)) add_call(row.call, owner);
        const Fold* next = rows.data() + rows.size();
        call = rows.empty() || next == rank.folds.end() ? CallId() : next->call;
      }
    });
  }

  Cost& add_call(CallId id, InstanceId owner) {
    const uint32_t lot = found.lot_of[owner];
    Cost& share = share_of(lot);
    const Call& call = rank.calls[id];
    share.span = {std::min(share.span.begin, call.enter), std::max(share.span.end, call.leave)};
    share.selected = has_all || share.selected || (is_selected && selection.touches(number, call));
    if (!is_selected || is_counted[id]) return share;
    is_counted[id] = true;
    counted_for.set(id, lot + 1);
    const Interval whole{call.enter, call.leave};
    share.in_mpi += rank.busy_part(call, has_all ? whole.length() : selection.overlap(number, whole));
    return share;
  }

  Cost& share_of(uint32_t lot) {
    constexpr size_t largest_batch = 1024;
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

/// Cuts fellows at long pauses and broken ones, which are a part by themselves. Nine pauses in ten count as
/// usual, so that several instances an iteration still make one run.
std::vector<std::span<const InstanceId>> cut_into_runs(const Found& found,
                                                       std::span<const InstanceId> fellows) {
  const auto instance = [&](size_t at) { return found.matches.instances[fellows[at]]; };
  const auto pause_before = [&](size_t at) {  // in events of the rank that has its first item
    return std::abs(int64_t{found.graph.items[instance(at).first].send_step} -
                    found.graph.items[instance(at - 1).first].send_step);
  };
  std::vector<int64_t> pauses;
  for (size_t at = 1; at < std::min<size_t>(fellows.size(), 65'536); ++at) pauses.push_back(pause_before(at));
  const int64_t longest = 16 + (pauses.empty() ? 0 : 4 * quantile(pauses, 0.9));
  std::vector<std::span<const InstanceId>> runs;
  for (size_t begin = 0, end = 1; end <= fellows.size(); ++end)
    if (end == fellows.size() || pause_before(end) > longest || instance(end).broken ||
        instance(end - 1).broken)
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
  matches = search(
      graph, alone ? SearchOptions{{plan.options.expected[*alone]}, {}, {}, plan.options.gap} : plan.options);
  series.resize(matches.placed.size());
  for (size_t index = 0; index < series.size(); ++index) series[index].reserve(matches.placed[index].count);
  for (InstanceId id(0); id < matches.instances.size(); ++id)
    series[matches.instances[id].placed].push_back(id);

  const bool lumps = !each && run.selection == Selection(run.trace);
  std::vector<std::span<const InstanceId>> parts;
  lot_of = zeros(matches.instances.size());
  lots.reserve(lumps ? 0 : lot_of.size());
  for (std::vector<InstanceId>& fellows : series) {
    sort_by_start(*this, fellows);
    for (const auto part : cut_into_runs(*this, fellows))
      for (const InstanceId id : parts.emplace_back(part)) {
        if (!lumps || id == part.front()) lots.emplace_back();
        lot_of.set(id, lots.size() - 1);
      }
  }
  std::mutex mutex;
  for_each_in_parallel(run.trace.ranks.size(), [&](int rank) {
    if (lumps && run.trace.ranks[rank].pauses.empty()) return RankCosts<true>{*this, rank, mutex}.measure();
    RankCosts<false>{*this, rank, mutex}.measure();
  });
  for (const auto part : parts) {
    InstanceRun sum;
    for (const InstanceId id : part.first(lumps ? 1 : part.size())) {
      broken += is_selected(id) && matches.instances[id].broken ? 1 : 0;
      if (!is_whole_and_selected(id)) continue;
      if (sum.count == 0) sum.first = id;
      sum.count += lumps ? std::ssize(part) : 1;
      sum.cost.add(cost_of(id));
    }
    whole += sum.count;
    if (sum.count > 0) runs.push_back(sum);
  }
  std::ranges::stable_sort(runs, {}, [](const InstanceRun& one) { return one.cost.span.begin; });
}

}  // namespace rankscope::patterns
