// The pieces of a thread's timeline, on their way from its calls to its columns.
#pragma once

#include <map>

#include "engine/time/stalls.hpp"

namespace rankscope {

/// It begins where the one before it ends, and the first at 0. A thread's last never ends.
struct TimelinePiece {
  Time end = 0;
  uint32_t activity = 0;
};

/// Numbers activities in the order in which they are first met.
class ActivityNumbers {
 public:
  uint32_t of(const Activity& activity);

  /// The same for one that has no line, at the cost of a few instructions.
  [[gnu::always_inline]] uint32_t of_call(const Activity& activity) {
    const bool is_between = activity.kind == Activity::Kind::between;
    const uint32_t rest = is_between ? uint32_t{activity.next} : static_cast<uint32_t>(activity.kind);
    const uint64_t key = uint64_t{activity.site} << 32 | rest;
    Recent& recent = recent_[is_between ? 1 : 0][(activity.site * 9 + rest) % recent_count];
    if (recent.key != key || recent.number == UINT32_MAX) [[unlikely]]
      recent = {key, of({activity.kind, activity.site, activity.next})};
    return recent.number;
  }

  const std::vector<Activity>& all() const { return all_; }

 private:
  struct Recent {
    uint64_t key = 0;
    uint32_t number = UINT32_MAX;
  };
  static constexpr size_t recent_count = 256;

  std::vector<Activity> all_;
  std::map<std::tuple<Activity::Kind, uint32_t, uint32_t, uint32_t>, uint32_t> numbers_;
  std::array<std::array<Recent, recent_count>, 2> recent_{};
};

/// Gives each stall its time out of the program's own code. Stalls that overlap are taken together, and share
/// each piece out in proportion.
class Overlay {
 public:
  Overlay(std::vector<Stall> stalls, ActivityNumbers& numbers);

  /// Takes the next pieces, and gives those that are now settled. They last until the next call.
  std::span<const TimelinePiece> apply(std::span<const TimelinePiece> pieces);

 private:
  void take_next_stalls();
  void advance(Time until, uint32_t activity);
  void copy_until(Time until);
  void share_stalled();

  std::vector<Stall> stalls_;
  ActivityNumbers* numbers_;
  size_t taken_ = 0;
  Interval stalled_;               ///< by the stalls that are next; at the end of time if there are none
  std::map<uint32_t, Time> busy_;  ///< theirs, by activity
  std::vector<TimelinePiece> held_, settled_;
  size_t next_ = 0;  ///< of those held
  Time now_ = 0;
};

}  // namespace rankscope
