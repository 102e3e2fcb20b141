#include "features/diff/site_pairs.hpp"

#include <map>

#include "base/names.hpp"
#include "engine/time/site_times.hpp"

namespace rankscope {
namespace {

/// One line's calls to one function, by whatever call path.
struct Place {
  int64_t position = 0;  ///< the line, or failing that the offset
  double calls_per_rank = 0;
  const Location* location = nullptr;
  Time time = 0;
  uint64_t calls = 0;
  size_t row = SIZE_MAX;  ///< of the result, once it has one
};

using Places = std::vector<Place>;  ///< in the order of the code
/// The places in one caller, by the function that they call.
using Caller = std::map<std::string, Places>;
/// By the names of the file and the caller.
using Callers = std::map<std::pair<std::string, std::string>, Caller>;
/// For each distance, the share of places that it would bring onto a call of the same function.
using Shifts = std::map<int64_t, double>;

Callers callers_of(const Run& run) {
  Callers callers;
  for (const SiteTime& site : time_by_site(run.trace, run.selection)) {
    if (run.trace.function_of(site.site).kind == FunctionClass::init) continue;
    const Location& at = run.trace.location_of(site.site);
    Places& places = callers[{short_site(at.file.empty() ? at.module : at.file), short_function(at.caller)}]
                            [run.trace.function_of(site.site).name];
    const auto position = static_cast<int64_t>(at.file.empty() ? at.offset % INT64_MAX : at.line);
    auto place = std::ranges::lower_bound(places, position, {}, &Place::position);
    if (place == places.end() || place->position != position)
      place = places.insert(place, {.position = position, .location = &at});
    place->time += site.total;
    place->calls += site.calls;
    place->calls_per_rank =
        static_cast<double>(place->calls) / static_cast<double>(run.selection.ranks().size());
  }
  return callers;
}

/// Only code without symbols has so many places in one group.
bool too_many_to_align(const Places& known, const Places& fresh) {
  return known.size() * fresh.size() > 250'000;
}

Shifts likely_shifts(const Caller& known, const Caller& fresh) {
  Shifts shifts;
  double most = 0;
  for (const auto& [function, places] : fresh) {
    if (!known.contains(function) || too_many_to_align(known.at(function), places)) continue;
    for (const Place& old : known.at(function))
      for (const Place& place : places) most = std::max(most, ++shifts[place.position - old.position]);
  }
  for (auto& [shift, votes] : shifts) votes /= most;
  return shifts;
}

/// A call is most likely the same if it is made as often and has moved as far as its neighbours.
double likeness(const Place& old, const Place& place, const Shifts& shifts) {
  const int64_t shift = place.position - old.position;
  const auto [fewer, more] = std::minmax(old.calls_per_rank, place.calls_per_rank);
  return (more > 0 ? fewer / more : 1) + shifts.at(shift) + 0.25 / (1 + std::abs(static_cast<double>(shift)));
}

/// Gives `fresh` the rows of the known places that they pair with: the likeliest pairs that keep the order.
void align(const Places& known, Places& fresh, const Shifts& shifts) {
  std::vector best(known.size() + 1, std::vector<double>(fresh.size() + 1));
  for (size_t i = 1; i <= known.size(); ++i)
    for (size_t j = 1; j <= fresh.size(); ++j)
      best[i][j] = std::max({best[i - 1][j], best[i][j - 1],
                             best[i - 1][j - 1] + likeness(known[i - 1], fresh[j - 1], shifts)});
  for (size_t i = known.size(), j = fresh.size(); i > 0 && j > 0;) {
    if (best[i][j] == best[i - 1][j])
      --i;
    else if (best[i][j] == best[i][j - 1])
      --j;
    else
      fresh[--j].row = known[--i].row;
  }
}

void pair_unmoved(const Places& known, Places& fresh) {
  for (Place& place : fresh)
    if (const auto old = std::ranges::lower_bound(known, place.position, {}, &Place::position);
        old != known.end() && old->position == place.position)
      place.row = old->row;
}

/// The fresh places, and those known ones that this run did not reach.
Places merged(const Places& known, Places fresh, const std::vector<PairedSite>& sites, size_t run) {
  for (const Place& old : known)
    if (sites[old.row].calls[run] == 0) fresh.push_back(old);
  std::ranges::stable_sort(fresh, {}, &Place::position);
  return fresh;
}

}  // namespace

std::vector<PairedSite> pair_sites(std::span<const Run> runs) {
  std::vector<PairedSite> sites;
  const std::vector<double> zeros(runs.size());
  Callers known;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (auto& [name, caller] : callers_of(runs[run])) {
      const Shifts shifts = likely_shifts(known[name], caller);
      for (auto& [function, places] : caller) {
        Places& old = known[name][function];
        if (too_many_to_align(old, places))
          pair_unmoved(old, places);
        else
          align(old, places, shifts);
        for (Place& place : places) {
          if (place.row == SIZE_MAX) {
            place.row = sites.size();
            sites.push_back({function, place.location, nullptr, run, zeros, zeros});
          }
          PairedSite& site = sites[place.row];
          site.last = place.location;
          site.seconds[run] = seconds(place.time);
          site.calls[run] = static_cast<double>(place.calls);
        }
        old = merged(old, places, sites, run);
      }
    }
  }
  return sites;
}

}  // namespace rankscope
