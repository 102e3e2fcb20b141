// Each wait, tied to the waits of the thread that it waited for.
#pragma once

#include <memory>

#include "engine/time/timelines.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

/// What is known about one wait.
struct WaitLink {
  Time met;              ///< when the two threads were last in step
  Time ended;            ///< a copy, so that ordering them needs nothing but links
  Time before;           ///< all the timeline's waiting before this one
  float passed_on;       ///< the share that is due to the other thread's own waits
  uint32_t other : 31;   ///< that thread's timeline
  uint32_t is_tied : 1;  ///< the last of those waits ends when this one does
  uint32_t first, end;   ///< those waits
};

/// Those of each timeline, with one more at its end. They lie in one block, since the search jumps among
/// timelines.
class WaitLinks {
 public:
  /// Leaves the links to be filled in.
  explicit WaitLinks(std::span<const Timeline> timelines);

  size_t timelines() const { return starts_.size() - 1; }
  size_t size() const { return starts_.back(); }
  size_t place_of(size_t timeline, size_t wait) const { return starts_[timeline] + wait; }
  std::span<WaitLink> operator[](size_t timeline) const {
    return {links_.get() + starts_[timeline], links_.get() + starts_[timeline + 1]};
  }

  /// Puts the waits in order, from the last to the first. No chain of links is a cycle afterwards.
  void order_chains();

  /// `costs` is by place. Adds to each wait's the cost of those that it caused.
  void pass_back(std::span<double> costs) const;

 private:
  int tie_depth(const WaitLink& link) const;

  Column<uint32_t> order_;  ///< the timeline of each wait
  std::vector<size_t> starts_{0};
  std::unique_ptr<WaitLink[]> links_;
};

/// Empty, it takes every wait.
using WaitFilter = std::function<bool(SiteId, WaitKind)>;

/// The part of a wait that counts.
Time selected_time(const Timelines& timelines, const Timeline& timeline, const Wait& wait,
                   const Selection& selection, const WaitFilter& counts);

}  // namespace rankscope
