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
  explicit ActivityTimes(size_t activities) : sums_(activities), used_(activities), end_(used_.data()) {}
  ActivityTimes(const ActivityTimes&) = delete;
  ActivityTimes& operator=(const ActivityTimes&) = delete;

  void add(uint32_t activity, Time time) {
    Sum& sum = sums_[activity];
    sum.time += time;
    if (!std::exchange(sum.is_used, true)) *end_++ = activity;
  }
  void clear() {
    for (const uint32_t activity : used()) sums_[activity] = {};
    end_ = used_.data();
  }
  std::span<const uint32_t> used() const { return {used_.data(), end_}; }
  Time operator[](uint32_t activity) const { return sums_[activity].time; }

 private:
  struct Sum {
    Time time = 0;
    bool is_used = false;
  };

  std::vector<Sum> sums_;
  std::vector<uint32_t> used_;
  uint32_t* end_;
};

/// Numbers from 0 on, each in as few bytes as the largest needs.
template <class Number>
class Narrow : public RowRange<Narrow<Number>> {
 public:
  using Row = Number;

  Narrow() = default;
  explicit Narrow(NarrowColumn column) : column_(std::move(column)) {}

  size_t size() const { return column_.size(); }
  [[gnu::always_inline]] Number operator[](size_t row) const { return static_cast<Number>(column_[row]); }
  NarrowColumn::Cursor cursor(size_t row) const { return {column_, row}; }

 private:
  NarrowColumn column_;
};

/// One thread, from time 0 on.
struct Timeline {
  int rank = 0;
  uint32_t thread = 0;
  std::span<const Wait> waits;
  std::span<const Sample> samples;

  Narrow<Time> starts;          ///< of its pieces; each lasts until the next
  Narrow<uint32_t> activities;  ///< of its pieces, as indexes of `known`
  std::vector<uint32_t> known;  ///< indexes of `Timelines::activities`
  size_t stride = 0;
  Column<Time> totals;  ///< for every `stride`th piece, the time so far in each of `known`

  /// Adds `sign` times its activity in the interval, at a cost that does not grow with the interval.
  /// `hint` speeds up the next query nearby.
  void tally(Interval interval, int sign, ActivityTimes& tally, size_t& hint) const;

  /// The piece that holds this moment; nothing before the first.
  std::optional<size_t> piece_at(Time time) const;

  std::span<const Sample> samples_in(Interval interval) const;
  /// `hint` speeds up the next query nearby.
  std::span<const Sample> samples_in(Interval interval, size_t& hint) const {
    const bool is_in_gap =
        (hint == 0 || (hint <= samples.size() && samples[hint - 1].time < interval.begin)) &&
        (hint == samples.size() || samples[hint].time >= interval.end);
    return is_in_gap ? std::span<const Sample>() : search_samples(interval, hint);
  }

 private:
  std::span<const Sample> search_samples(Interval interval, size_t& hint) const;
};

/// A result of the engine.
struct Timelines {
  explicit Timelines(const Engine& engine);

  const Trace& trace;
  ThreadIds ids;
  bool has_paths;  ///< waits are followed through a rank's threads; see rank_paths.hpp
  std::vector<Activity> activities;
  std::optional<uint32_t> waiting;      ///< which of them that is
  std::vector<Timeline> threads;        ///< by `ThreadId`; that of a thread which made no call has no pieces
  std::shared_ptr<const void> storage;  ///< of those that other processes made

  ThreadId cause_of(const Wait& wait) const { return ids.of_call(wait.cause.rank, wait.cause.call); }
};

}  // namespace rankscope
