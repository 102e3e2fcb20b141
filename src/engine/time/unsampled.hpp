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
  /// The share of them in an activity, by its number.
  double share_in(uint32_t activity) const;

 private:
  const Timelines& timelines_;
  std::vector<std::pair<uint32_t, LocationId>> seen_;  ///< the activity and the user's line
};

}  // namespace rankscope
