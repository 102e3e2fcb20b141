// What every thread was doing at every moment, and how long it did each thing in any interval.
#pragma once

#include "base/gallop.hpp"
#include "engine/waits/wait_states.hpp"
#include "trace/model/thread_ids.hpp"

namespace rankscope {

/// Something that a thread can be doing.
struct Activity {
  enum class Kind : uint8_t { waiting, mpi, region, between, io, paging, runtime, probes };

  Kind kind = Kind::waiting;
  SiteId site;  ///< the call or region; for `between`, the MPI call before, if any
  SiteId next;  ///< for `between`, the MPI call after, if any

  LocationId line;  ///< for `paging`, if single faults were recorded

  bool is_own_code() const { return kind == Kind::region || kind == Kind::between; }
  /// As efficiencies count it: all time outside MPI and thread runtimes.
  bool computes() const { return kind != Kind::waiting && !is_in_library(); }
  bool is_in_library() const { return kind == Kind::mpi || kind == Kind::runtime; }
};

/// Time by activity. Clearing it costs only as much as filling it did.
class ActivityTimes {
 public:
  explicit ActivityTimes(size_t activities) : times_(activities), is_used_(activities) {}

  void add(uint32_t activity, Time time) {
    if (is_used_[activity] == 0) used_.push_back(activity);
    is_used_[activity] = 1;
    times_[activity] += time;
  }
  void clear() {
    for (const uint32_t activity : used_) times_[activity] = is_used_[activity] = 0;
    used_.clear();
  }
  const std::vector<uint32_t>& used() const { return used_; }
  Time operator[](uint32_t activity) const { return times_[activity]; }

 private:
  std::vector<Time> times_;
  std::vector<uint8_t> is_used_;
  std::vector<uint32_t> used_;
};

/// One thread, from time 0 on.
struct Timeline {
  int rank = 0;
  uint32_t thread = 0;
  std::span<const Wait> waits;
  std::span<const Sample> samples;

  Column<Time> starts;          ///< of its pieces; each lasts until the next
  Column<uint32_t> activities;  ///< of its pieces, as indexes of `known`
  std::vector<uint32_t> known;  ///< indexes of `Timelines::activities`
  size_t stride = 0;
  Column<Time> totals;  ///< for every `stride`th piece, the time so far in each of `known`

  /// Adds `sign` times its activity in the interval, at a cost that does not grow with the interval.
  /// `hint` speeds up the next query nearby.
  void tally(Interval interval, int sign, ActivityTimes& tally, size_t& hint) const;

  /// The piece that holds this moment; nothing before the first.
  std::optional<size_t> piece_at(Time time) const;

  std::span<const Sample> samples_in(Interval interval) const;
};

/// A result of the engine.
struct Timelines {
  explicit Timelines(const Engine& engine);

  const Trace& trace;
  ThreadIds ids;
  std::vector<Activity> activities;
  std::vector<Timeline> threads;  ///< by `ThreadId`; that of a thread which made no call has no pieces

  ThreadId cause_of(const Wait& wait) const { return ids.of_call(wait.cause.rank, wait.cause.call); }
};

}  // namespace rankscope
