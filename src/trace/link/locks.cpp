#include "trace/link/locks.hpp"

#include <set>

namespace rankscope {
namespace {

/// The lock passes on at some time within the call that unlocks. Its exit counts, unless the waiter is out
/// first.
Release release_for(const Call& waiter, int holder, const Call& unlock) {
  return {holder, unlock.id, !unlock.is(Call::open) && unlock.leave < waiter.leave};
}

}  // namespace

LockTable::LockTable(const Trace& trace, std::span<const Epochs> epochs) : trace_(trace), epochs_(epochs) {
  std::set<uint32_t> contested;
  for (const Epochs& of_rank : epochs)
    for (const Epoch& epoch : of_rank.all)
      if (epoch.kind == EpochKind::exclusive_lock) contested.insert(epoch.window);
  for (int rank = 0; rank < std::ssize(epochs); ++rank) {
    for (const Epoch& epoch : epochs[rank].all) {
      if (!epoch.is_lock() || !epoch.closer.exists() || !contested.contains(epoch.window)) continue;
      const Call& unlock = trace.ranks[rank].calls[epoch.closer];
      const Time held = held_since(rank, epoch);
      const auto list = [&](int32_t peer, bool only_exclusive) {
        std::vector<Unlock>& listed = unlocks_[{epoch.window, peer, only_exclusive}];
        listed.insert(listed.end(), {{unlock.enter, rank, &epoch, held}, {unlock.leave, rank, &epoch, held}});
      };
      list(epoch.peer, false);
      if (epoch.kind != EpochKind::exclusive_lock) continue;
      list(epoch.peer, true);
      list(any_peer, true);
    }
  }
  for (auto& [key, listed] : unlocks_) std::ranges::stable_sort(listed, {}, &Unlock::time);
}

Time LockTable::held_since(int number, const Epoch& epoch) const {
  const Rank& rank = trace_.ranks[number];
  bool has_moved_data = false;
  for (const EpochCall& step :
       epoch.peer >= 0 ? epochs_[number].calls_of(epoch) : std::span<const EpochCall>()) {
    const Call& call = rank.calls[step.call];
    const std::string& name = trace_.function_of(call.site).name;
    if (has_moved_data && (name == "MPI_Win_flush" || name == "MPI_Win_flush_all")) return call.leave;
    const OpSpan ops = rank.ops_posted_by(step.call);
    has_moved_data = has_moved_data || (!ops.empty() && rank.envelope(ops.front()).is_transfer());
  }
  return INT64_MAX;
}

/// Where the two calls that unlock overlap, either may have been first. The order that explains more of the
/// time for which they were blocked is taken.
bool LockTable::came_first(const Unlock& other, const Release& release, int number, const Epoch& epoch,
                           const Call& call) const {
  if (!epoch.closer.exists() || other.held_since <= call.leave) return true;
  const Call& own_unlock = trace_.ranks[number].calls[epoch.closer];
  const Call& other_unlock = trace_.ranks[other.rank].calls[release.call];
  if (other_unlock.leave <= own_unlock.enter) return true;
  const Time other_way = trace_.time_of(release_for(other_unlock, number, own_unlock)) - other_unlock.enter;
  return trace_.time_of(release) - call.enter > other_way;
}

std::optional<LockTable::Holder> LockTable::last_holder(int number, const Epoch& epoch,
                                                        const EpochCall& step) const {
  const Call& call = trace_.ranks[number].calls[step.call];
  std::optional<Holder> last;
  Time latest = call.enter;
  const auto search = [&](int32_t peer, bool only_exclusive) {
    const auto listed = unlocks_.find({epoch.window, peer, only_exclusive});
    if (listed == unlocks_.end()) return;
    // Of thousands that queue for one lock, only the last few to move can have been just ahead.
    constexpr ptrdiff_t few = 16;
    const std::vector<Unlock>& all = listed->second;
    const auto end = std::ranges::upper_bound(all, call.leave, {}, &Unlock::time);
    for (const Unlock& other : std::span(end - std::min(few, end - all.begin()), end)) {
      if (other.rank == number || other.time <= latest) continue;
      const Release release =
          release_for(call, other.rank, trace_.ranks[other.rank].calls[other.epoch->closer]);
      if (!came_first(other, release, number, epoch, call)) continue;
      last = {release, other.epoch};
      latest = trace_.time_of(release);
    }
  };
  if (epoch.kind == EpochKind::exclusive_lock) {
    search(step.peer, false);
    search(format::no_peer, false);
  } else {
    search(step.peer >= 0 ? step.peer : any_peer, true);
  }
  return last;
}

bool LockTable::was_at_work(const Holder& holder, Time time) const {
  const Calls& calls = trace_.ranks[holder.release.rank].calls;
  const std::span<const EpochCall> steps = epochs_[holder.release.rank].calls_of(*holder.epoch);
  const auto next = std::ranges::lower_bound(steps, time, {},
                                             [&](const EpochCall& step) { return calls[step.call].enter; });
  return next != steps.begin() && calls[std::prev(next)->call].leave <= time;
}

}  // namespace rankscope
