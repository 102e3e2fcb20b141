// Where in its own code a rank sleeps or is in the kernel.
#pragma once

#include "engine/time/timelines.hpp"
#include "trace/model/glimpses.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

/// Its number, or UINT32_MAX before the first.
uint32_t activity_at(const Timeline& timeline, Time time);

/// The glimpses of one kind that some ranks' selected time holds.
class Glimpsed {
 public:
  Glimpsed(const Timelines& timelines, const Selection& selection, std::span<const int> ranks,
           resources::Glimpse::Kind kind);

  /// The commonest line of the function that has the most, in all or within one activity.
  std::optional<LocationId> line(const Activity* within = nullptr) const;
  /// Is any of them in the activity of this number?
  bool has_any_in(uint32_t activity) const;
  std::vector<Time> moments() const;
  /// Sorted.
  std::vector<LocationId> lines() const;

 private:
  struct Seen {
    Time time;
    uint32_t activity;
    LocationId line;  ///< in the user's code
  };

  const Timelines& timelines_;
  std::vector<Seen> seen_;
};

}  // namespace rankscope
