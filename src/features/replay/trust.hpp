// Which of a replay's predictions are given, and with what interval.
#pragma once

#include "features/replay/cases.hpp"

namespace rankscope {

class Trust {
 public:
  /// `replayed` is the time of the case `recorded`, on `machine`. Without `is_checked`, the recorded time is
  /// no check of it.
  Trust(const Request& request, const simulation::Machine& machine, Time recorded, Time replayed,
        bool is_checked);

  /// Why such a prediction has no basis, and the way out; empty if it has one.
  std::string objection(bool rests_on_recorded_network) const;

  /// In seconds.
  std::pair<double, double> interval(Time predicted) const;

 private:
  Time replayed_, missed_;
  double noise_;
  std::string of_error_, of_fit_;
};

Option max_error_option();

/// Does a change of that key of a machine leave its network as it is?
bool is_key_of_speed(std::string_view key);

}  // namespace rankscope
