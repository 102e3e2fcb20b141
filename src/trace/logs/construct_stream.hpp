// Reads one thread's stream of OpenMP and pthreads. The bytes are untrusted.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope::logs {

/// A call that is still to be put among the thread's calls of MPI.
struct Span {
  static constexpr Time unended = INT64_MAX;

  Interval interval;
  SiteId site;            ///< none once it is dropped
  uint32_t releaser = 0;  ///< the stream of the thread that let it end, or for a share begin; or 0
  Time released = 0;
  SiteId release_site;  ///< if that thread has no call there yet
  bool is_arrival = false;
  uint64_t object = 0;  ///< the barrier of an arrival, or the thread that is joined
  uint64_t count = 0;   ///< if it stands for many short ones
};

/// A region that the thread started.
struct Fork {
  uint64_t number = 0;
  Interval interval;
};

/// Short regions. Those of each site are laid out as one, and the sites one after another.
struct RegionRun {
  struct Part {
    uint64_t site = 0;
    Interval interval;
  };
  uint64_t first = 0, count = 0;
  std::vector<Part> parts;
};

/// The thread's share of another's region.
struct Membership {
  uint32_t master = 0;
  uint64_t number = 0, site = 0;
  size_t first_span = 0, end_span = 0;  ///< the share, and all within it
  std::optional<size_t> barrier;
};

struct FoldedShares {
  uint32_t master = 0;
  uint64_t number = 0, site = 0;  ///< of any region of the run
  uint64_t count = 0;
  Time since_fork = 0, work = 0, inner_waits = 0;
};

struct ConstructStream {
  uint32_t id = 0;
  Interval life{0, Span::unended};
  uint64_t handle = 0, routine = 0;
  Span creation;  ///< only its release
  std::optional<Time> cpu_time;

  std::vector<Span> spans;
  std::vector<Fork> forks;  ///< by number
  std::vector<RegionRun> runs;
  std::vector<Membership> memberships;
  std::vector<FoldedShares> folded_shares;
  bool malformed = false;
};

ConstructStream read_constructs(const Trace& trace, const Process& process, std::span<const uint8_t> log,
                                uint32_t id, const ProcessNames& names, Progress& progress);

/// Names the barriers of one region: those within it, or the one that ends it.
constexpr uint64_t barrier_of(uint32_t master, uint64_t number, bool is_last) {
  return uint64_t{1} << 63 | uint64_t{master} << 42 | number << 1 | (is_last ? 1 : 0);
}

/// Adds the folded shares of one site, from `begin` to the end of their region. Gives the share itself.
size_t add_folded_shares(std::vector<Span>& spans, const RegionSites& sites, const FoldedShares& shares,
                         Time begin, Time end);

}  // namespace rankscope::logs
