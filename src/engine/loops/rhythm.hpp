// Moments that come round again and again in a rank's calls. Finding them takes time linear in the calls.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

inline constexpr size_t fewest_trips = 3;

/// The calls that a rank makes in sequence. A place is an index of these.
struct CallSequence {
  const Trace& trace;
  const Rank& rank;
  std::vector<CallId> calls;
  std::vector<SiteId> sites;

  /// Those of the main thread that are of one construct, without failed polls, whose number is chance.
  CallSequence(const Trace& trace, const Rank& rank, Construct construct);
  Call at(size_t place) const { return rank.calls[calls[place]]; }
};

using Places = std::vector<uint32_t>;

Places gaps_between(const Places& places);

/// A loop on one rank.
struct Trips {
  size_t begin = 0;  ///< the place of the first trip's first call
  Places ends;       ///< of each trip's last
  std::optional<size_t> parent;
  std::string function;      ///< that holds it, if the code says
  Places returns;            ///< of the first call of each later visit, for an inner loop
  bool may_be_more = false;  ///< some trips may make no call of their own, and so count with the next
  std::string unseen_in;     ///< the function of a loop around it whose trips do not show
};

/// The calls from a site, or those of them that follow a certain other site.
struct Rhythm {
  Places places;
  bool is_whole_site = false;
  size_t site_calls = 0;
  bool is_burst = false;  ///< they come in bursts, which are the trips of something larger
  Time covered = 0;       ///< by the trips between them

  size_t size() const { return places.size(); }
  size_t before(size_t place) const { return std::ranges::lower_bound(places, place) - places.begin(); }
};

/// Those that come about evenly, and cover over half as much time as any. `wanted` is by site, or empty for
/// all.
std::vector<Rhythm> find_rhythms(const CallSequence& sequence, const std::vector<bool>& wanted);

}  // namespace rankscope
