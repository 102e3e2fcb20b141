// Finds the earliest instance of one layout, in time linear in the messages that it passes over.
//
// Each slot begins at the first item that it may take. When a rank's share breaks a rule, some slots are to
// blame that no later instance could use either. They move on, and only the ranks at their ends are checked
// again.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

class Scanner : public Layout {
 public:
  using Layout::Layout;

  /// Forgets what earlier calls have passed over. Comes before any search.
  void rewind();
  /// Is there an instance past what earlier calls have passed over? Without `passes_over`, only the first
  /// free items may make it.
  bool finds_one(bool passes_over = true);
  /// Is there one of the first free items after `at`, from the same lines?
  bool finds_next();
  /// All the items of the instance that was just found, with its blocks. If the whole breaks a rule there are
  /// none, and it is passed over.
  std::vector<uint32_t> take_repetitions();
  /// Later searches begin after that item in that slot.
  void reject(int32_t slot, uint32_t item) { is_spent_ = is_spent_ || !move(slot, item + 1, ahead_); }

  /// Gives those items to the slots, in the order of each channel. Empty unless they are just enough.
  Positions arrange(std::vector<uint32_t> items) const;
  bool is_instance(const Positions& items) const;

  Positions at;  ///< the instance that was just found

 private:
  /// The event of that node has to move on, at least to that step.
  struct Fault {
    Node node;
    uint32_t floor = 0;
  };

  /// None if the place's share is right.
  std::vector<Fault> faults_of(int place, const Positions& items) const;
  std::vector<Fault> blame_lookalikes(int place, const Positions& items, Stretch stretch) const;
  bool is_lookalike(const Queue& queue, const Positions& items, uint32_t item) const;
  int64_t count_copies() const;

  Positions ahead_;
  Positions strides_;   ///< from the instance before to `at`
  int64_t copies_ = 0;  ///< instances that are known to follow at those strides
  bool is_spent_ = false;
};

}  // namespace rankscope::patterns
