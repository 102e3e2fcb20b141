// Finds the earliest instance of one layout, in time linear in the messages that it passes over.
//
// Each slot begins at the first item that it may take. When a rank's share breaks a rule, one slot is to
// blame that no later instance could use either. It moves on, and only the ranks at its ends are checked
// again.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

class Scanner {
 public:
  Scanner(Layout laid_out, uint32_t most_unrelated);

  /// Is there an instance that takes the first free items from `floors` (by channel) on? It moves them past
  /// the items that are taken already.
  bool starts_at_once(std::vector<uint32_t>& floors);
  /// Is there one at all, past what earlier calls have passed over?
  bool finds_one();

  // These are about the instance that was just found.

  const Positions& positions() const { return *found_; }
  int64_t passed_over(const std::vector<uint32_t>& floors) const;
  Time last_send() const;
  /// After `finds_one`. Where events come in any order, the end of a broken instance and the start of the
  /// next may pass for a whole one, and so on to the end of the trace. This moves on to the true next one, if
  /// what that passes over is an instance but for a few messages.
  void keep_in_step(const std::vector<uint32_t>& floors);
  /// The same slip can pass over nothing, and show only in that ranks no longer begin with the event that
  /// they always did. This moves on to where they do again, on the same terms.
  void keep_usual_leaders(const std::vector<uint32_t>& floors);
  /// Where two messages would do for a slot, takes that from the line which more of the instance shares.
  void prefer_kin();
  /// Gives it up: later searches begin after that item in that slot.
  void reject(int32_t slot, uint32_t item);

  const Layout layout;
  const uint32_t gap;

 private:
  /// A queue in which a place may meet lookalikes. In a large group, looking this up would miss the cache.
  struct Watch {
    Node node;
    uint32_t begin, end;
  };
  /// The slot that has to move on, or `nothing` if the place's share is right.
  int32_t fault_at(int place, const Positions& at) const;
  int find_wrong_place(const Positions& at) const;
  bool begin_queue(const Queue& queue, std::vector<uint32_t>& floors);
  int32_t lookalike_at(int place, const Positions& at, Stretch stretch, int32_t earliest) const;
  bool is_lookalike(const Queue& queue, const Positions& at, uint32_t item) const;
  /// Moves it to `start` or later, and the slots behind it in its queue. False if the channel runs out.
  bool move(int32_t slot, uint32_t start, Positions& at) const;
  void mark_ends(int32_t slot);
  int next_unchecked();
  bool finds_usual_leaders(const std::vector<uint32_t>& floors);
  /// By rank, the steps of the items that come an instance's worth after `floors`.
  std::unordered_map<int, Stretch> round_after(const std::vector<uint32_t>& floors) const;

  Positions first_, ahead_;
  Positions* found_ = nullptr;
  bool is_spent_ = false;
  std::vector<std::vector<Watch>> watches_;
  mutable std::vector<int32_t> leaders_;  ///< each place's first slot, when it was last checked
  std::vector<int32_t> usual_leaders_;
  int64_t usual_streak_ = 0;
  bool has_mixed_queues_ = false;
  int suspect_ = nothing;
  std::vector<int> unchecked_;
  std::vector<uint8_t> is_unchecked_, has_blocks_;
};

}  // namespace rankscope::patterns
