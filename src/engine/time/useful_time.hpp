// The time that one thread spent in the program's own code, for many spans in turn.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

class UsefulTime {
 public:
  UsefulTime(const Trace& trace, const Selection& selection, int number, size_t thread);

  /// Outside it, the thread is idle or does not exist.
  Interval life() const { return life_; }

  /// The selected part of `span`. `hint` speeds up the next span.
  Time within(Interval span, size_t& hint) const;

 private:
  Time running_within(Interval span) const;
  template <class Selected>
  Time between_calls(Interval span, size_t& hint, const Selected& selected) const;

  const Trace& trace_;
  const Selection& selection_;
  int number_;
  size_t thread_;
  const Rank& rank_;
  Interval life_{INT64_MIN, INT64_MAX};
  bool has_probes_, is_all_selected_;
};

}  // namespace rankscope
