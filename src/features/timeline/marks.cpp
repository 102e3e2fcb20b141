// What the timeline marks above its rows: iterations, loops and regions; and the time of a selected phase.
#include "base/error.hpp"
#include "engine/loops/phases.hpp"
#include "features/common/route.hpp"
#include "features/timeline/computing.hpp"
#include "features/timeline/feature.hpp"

namespace rankscope::server {
namespace {

using Intervals = std::span<const Interval>;

struct RecentPhases {
  explicit RecentPhases(const Engine& /*engine*/) {}

  Recent<std::string, Visits> visits{2};
};

Intervals intervals_in(Intervals all, Interval window) {
  const auto first = std::ranges::upper_bound(all, window.begin, {}, &Interval::end);
  return {first, std::ranges::lower_bound(first, all.end(), window.end, {}, &Interval::begin)};
}

/// Those of the first selected rank that has any. Loop 0 stands for the iterations.
Intervals trips_of_loop(const Query& query, const Selection& selection, int64_t loop) {
  const Engine& engine = query.open().engine;
  if (loop > 0 && loop > std::ssize(engine.get<Loops>().all)) throw Error("there is no loop {}", loop);
  const Visits& trips = loop == 0 ? engine.get<Iterations>().visits : engine.get<Loops>().all[loop - 1].trips;
  for (const int rank : selection.ranks())
    if (!trips.empty() && !trips[rank].empty()) return trips[rank];
  return {};
}

/// Trips are joined by 2, 5, 10, 20 and so on, until there are about `most` marks.
Object mark_trips(Intervals all, Interval window, size_t most) {
  const Intervals shown = intervals_in(all, window);
  size_t stride = 1;
  for (size_t step = 0; shown.size() > most * stride; ++step)
    stride = step % 3 == 1 ? stride / 2 * 5 : 2 * stride;
  Columns marks({"first", "last", "start_s", "end_s"});
  const auto before = static_cast<size_t>(shown.begin() - all.begin());
  for (size_t first = before / stride * stride; first < before + shown.size(); first += stride) {
    const size_t last = std::min(first + stride, all.size());
    marks.add({first + 1, last, seconds(all[first].begin), seconds(all[last - 1].end)});
  }
  const auto begun = std::ranges::upper_bound(all, (window.begin + window.end) / 2, {}, &Interval::begin);
  return Object()
      .add("total", all.size())
      .add("current", begun - all.begin())
      .add_object("marks", marks.object());
}

/// At each moment, the outermost region that does not nearly fill the window, or else the innermost that
/// does.
Object mark_regions(const OpenTrace& open, int number, Interval window, Time width) {
  const auto& functions = open.engine.get<ComputingFunctions>();
  const Rank& rank = open.trace.ranks[number];
  struct Mark {
    SiteId site;
    Interval interval;
    bool is_whole = false;
  };
  std::vector<Mark> marks;
  size_t hint = SIZE_MAX;
  for (Time time = window.begin; functions.has_regions && !rank.threads.empty() && time < window.end;
       time += width) {
    CallId chosen;
    for (CallId id = open.scene.spot_at({number}, time + width / 2, hint).call; id.exists();
         id = open.scene.parent_of(number, id))
      if (const Call& call = rank.calls[id];
          functions.of_site[call.site] >= 0 &&
          (!chosen.exists() || window.within({call.enter, call.leave}).length() < window.length() / 10 * 9))
        chosen = id;
    if (!chosen.exists()) continue;
    const Call& call = rank.calls[chosen];
    const bool is_whole = call.leave - call.enter >= width;
    const Mark mark{call.site, is_whole ? Interval{call.enter, call.leave} : Interval{time, time + width},
                    is_whole};
    Mark* last = marks.empty() || marks.back().site != mark.site ? nullptr : &marks.back();
    if (last != nullptr && !last->is_whole && !is_whole && last->interval.end == time)
      last->interval.end = mark.interval.end;
    else if (last == nullptr || last->interval != mark.interval)
      marks.push_back(mark);
  }
  Columns columns({"site", "start_s", "end_s", "whole"});
  for (const auto& [site, interval, is_whole] : marks)
    columns.add({uint32_t{site}, seconds(interval.begin), seconds(interval.end), is_whole ? 1 : 0});
  return columns.object();
}

/// Gaps narrower than `width` are closed.
Object mark_phase(const Query& query, const Selection& selection, Interval window, Time width) {
  constexpr size_t most_ranks = 256;
  Columns parts({"rank", "start_s", "end_s"});
  const auto name = query.arguments.text("within");
  if (!name) return parts.object();
  const Engine& engine = query.open().engine;
  const auto visits = engine.get<RecentPhases>().visits.get(
      *name, [&] { return std::make_shared<Visits>(phase_intervals(engine, *name)); });
  for (const int rank : std::span(selection.ranks()).first(std::min(selection.ranks().size(), most_ranks))) {
    const Intervals shown = intervals_in((*visits)[rank], window);
    for (auto next = shown.begin(); next != shown.end();) {
      Interval part = *next++;
      while (next != shown.end() && next->begin < part.end + width) {
        next = std::ranges::lower_bound(next, shown.end(), part.end + width, {}, &Interval::begin);
        part.end = next[-1].end;
      }
      parts.add({rank, seconds(part.begin), seconds(part.end)});
    }
  }
  return parts.object();
}

}  // namespace

std::string answer_marks(const Query& query) {
  const Selection selection = query.selection();
  const Interval window = query.window(selection);
  const size_t bins = query.count("bins", 256, 2048);
  const Time width = window.length() / static_cast<Time>(bins) + 1;
  const int64_t loop = query.arguments.integer("loop", 0, INT32_MAX).value_or(0);
  const size_t most_marks = bins / 8 + 1;
  const int rank = selection.ranks().empty() ? -1 : selection.ranks().front();
  if (rank < 0) throw Error("the trace has no ranks");
  return Object()
      .add("rank", rank)
      .add_object("iterations", mark_trips(trips_of_loop(query, selection, 0), window, most_marks))
      .add_object("trips", mark_trips(loop > 0 ? trips_of_loop(query, selection, loop) : Intervals(), window,
                                      most_marks))
      .add_object("regions", mark_regions(query.open(), rank, window, width))
      .add_object("within", mark_phase(query, selection, window, width))
      .text();
}

std::string answer_loops(const Query& query) {
  std::vector<Object> rows;
  for (const Loop& loop : query.open().engine.get<Loops>().all)
    rows.emplace_back().add("site", uint32_t{loop.site}).add("trips", count_visits(loop.trips));
  return Object().add_objects("loops", rows).text();
}

std::string answer_trip(const Query& query) {
  const Intervals trips =
      trips_of_loop(query, query.selection(), query.arguments.integer("loop", 0, INT32_MAX).value_or(0));
  if (trips.empty()) throw Error("the selected ranks make no trip of this loop");
  const Interval trip = trips[query.arguments.integer("number", 1, std::ssize(trips)).value_or(1) - 1];
  return Object().add("start_s", seconds(trip.begin)).add("end_s", seconds(trip.end)).text();
}

}  // namespace rankscope::server
