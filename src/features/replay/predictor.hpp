// The length of the selected part of a run, as recorded and as replayed. The whole trace is always replayed.
#pragma once

#include "features/replay/cases.hpp"

namespace rankscope {

struct ReplayedTime {
  Time time = 0;
  simulation::Outcome outcome;  ///< without its calls
};

/// With a filter, a length is the longest that one of the selected ranks spends in the selection.
class Predictor {
 public:
  /// Throws if nothing is selected.
  explicit Predictor(const Request& request);

  Time recorded() const { return recorded_; }
  /// The recorded time leaves out the end of a run that did not finish, which no replay reaches.
  bool is_cut_short() const { return is_cut_short_; }
  bool is_filtered() const { return is_filtered_; }

  /// May be called from several threads at once.
  ReplayedTime replay(const simulation::Machine& machine, const simulation::Changes& changes) const;

 private:
  const Run& run_;
  const simulation::Replayer& replayer_;
  bool is_filtered_;
  bool is_cut_short_ = false;
  std::vector<Interval> spans_;  ///< by rank: from the run's start to the rank's end
  Time recorded_ = 0;
};

}  // namespace rankscope
