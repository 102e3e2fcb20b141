// The offset and drift between two clocks, from what causality demands of them.
#pragma once

#include <optional>
#include <vector>

#include "base/quantity.hpp"

namespace rankscope {

/// A correction that is added to a clock's times.
struct ClockLine {
  double offset = 0;
  double drift = 0;

  double at(Time time) const { return offset + drift * static_cast<double>(time); }
};

struct ClockFit {
  ClockLine line;
  std::optional<double> error;  ///< nothing if the evidence bounds the correction on one side only
};

/// Gathers bounds on the correction, keeping the tightest in each of a few slices of the run.
class ClockEvidence {
 public:
  ClockEvidence() = default;
  ClockEvidence(Time begin, Time end);

  void at_least(Time time, Time correction);
  void at_most(Time time, Time correction);
  /// From two events that were probably simultaneous.
  void probably(Time time, Time correction);

  /// The result does not depend on the order in which evidence comes.
  void add(const ClockEvidence& other);

  ClockFit fit() const;

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.begin_, self.end_, self.lower_, self.upper_, self.likely_);
  }

 private:
  struct Point {
    Time time;
    Time correction;
  };
  struct Bounds {
    double low, high;
  };
  using Slices = std::vector<std::optional<Point>>;

  std::optional<Point>& slice(Slices& slices, Time time) const;
  Bounds offsets_for(double drift) const;
  double choose_drift() const;
  double largest_error(ClockLine chosen) const;

  Time begin_ = 0, end_ = 0;
  Slices lower_, upper_, likely_;
};

}  // namespace rankscope
