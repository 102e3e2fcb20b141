// Finds the earliest instance of one layout, in time linear in the messages that it passes over.
//
// Each slot begins at the first item that it may take. When a rank's share breaks a rule, some slots are to
// blame that no later instance could use either. They move on, and only the ranks at their ends are checked
// again.
#pragma once

#include <queue>

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

class Scanner {
 public:
  Scanner(Layout laid_out, uint32_t most_unrelated);

  /// Is there an instance of the first free items after `last`, from the same lines? With no `last`, of the
  /// very first.
  bool finds_next(const Positions& last);
  /// Is there one at all, past what earlier calls have passed over?
  bool finds_one();

  /// Are those items, no more and no fewer, an instance?
  bool is_instance(std::vector<uint32_t> items) const;
  /// Forgets what earlier calls have passed over.
  void rewind();

  // These are about the instance that was just found.

  const Positions& positions() const { return *found_; }
  Time last_send() const;
  /// Where two messages would do for a slot, takes that from the line which more of the instance shares.
  void prefer_kin();
  /// Gives it up: later searches begin after that item in that slot.
  void reject(int32_t slot, uint32_t item);

  Layout layout;
  const uint32_t gap;

 private:
  /// A queue in which a place may meet lookalikes. In a large group, looking this up would miss the cache.
  struct Watch {
    Node node;
    uint32_t begin, end;
  };
  /// Whether the place's share is right. If not, `faults` gets the slots that have to move on.
  bool is_right(int place, const Positions& at, std::vector<int32_t>* faults = nullptr) const;
  int find_wrong_place(const Positions& at) const;
  bool has_lookalike(int place, const Positions& at, Stretch stretch, int32_t earliest,
                     std::vector<int32_t>* faults) const;
  bool is_lookalike(const Queue& queue, const Positions& at, uint32_t item) const;
  /// Moves it to `start` or later, and the slots behind it in its queue. False if the channel runs out.
  bool move(int32_t slot, uint32_t start, Positions& at) const;
  void mark_ends(int32_t slot);

  Positions first_, ahead_;
  Positions* found_ = nullptr;
  bool is_spent_ = false;
  std::vector<std::vector<Watch>> watches_;
  bool has_mixed_queues_ = false;
  std::queue<int> unchecked_;  ///< in turn, so that a place with many partners is not checked after each
  std::vector<int32_t> faults_;
  std::vector<uint8_t> is_unchecked_, has_blocks_;
};

}  // namespace rankscope::patterns
