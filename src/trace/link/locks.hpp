// Who held the lock of a window that another rank wanted. The trace shows when each asked for it and when
// each let go, but not when it was granted: MPI may take it as late as in the call that ends the epoch.
#pragma once

#include <map>

#include "trace/model/epochs.hpp"

namespace rankscope {

class LockTable {
 public:
  /// `epochs` is by rank, and must outlive the table.
  LockTable(const Trace& trace, std::span<const Epochs> epochs);

  struct Holder {
    Release release;
    const Epoch* epoch;
  };

  /// The last conflicting holder to let go while that call of rank `number` was under way, if it came first.
  std::optional<Holder> last_holder(int number, const Epoch& epoch, const EpochCall& step) const;

  /// MPI may put off taking a lock, but not beyond completing a transfer at its target. The latest time if
  /// the trace does not show that.
  Time held_since(int number, const Epoch& epoch) const;

  /// Had it asked for the lock by then, and was it not itself blocked in that epoch?
  bool was_at_work(const Holder& holder, Time time) const;

 private:
  struct Unlock {
    Time time;  ///< of its entry, or of its exit
    int rank;
    const Epoch* epoch;
    Time held_since;
  };
  static constexpr int32_t any_peer = format::any_source;
  /// Window, peer, and whether only exclusive locks are listed.
  using Key = std::tuple<uint32_t, int32_t, bool>;

  bool came_first(const Unlock& other, const Release& release, int number, const Epoch& epoch,
                  const Call& call) const;

  const Trace& trace_;
  std::span<const Epochs> epochs_;
  std::map<Key, std::vector<Unlock>>
      unlocks_;  ///< by time, each twice; only of windows with an exclusive lock
};

}  // namespace rankscope
