// What the timeline draws at any zoom.
#include "base/error.hpp"
#include "engine/delays/critical_path.hpp"
#include "engine/tiles/tiles.hpp"
#include "features/common/route.hpp"
#include "features/timeline/computing.hpp"
#include "features/timeline/feature.hpp"

namespace rankscope::server {
namespace {

constexpr int64_t usual_bins = 1024;
constexpr int64_t most_bins = 2048;

/// Equal bins across a window.
struct Axis {
  Interval window;
  size_t bins;

  Axis(const Query& query, const Selection& selection)
      : window(query.window(selection)), bins(query.count("bins", usual_bins, most_bins)) {}

  double width() const { return static_cast<double>(window.length()) / static_cast<double>(bins); }
  Time start_of(size_t bin) const {
    return window.begin + static_cast<Time>(width() * static_cast<double>(bin));
  }
  size_t bin_of(Time time) const {
    return static_cast<size_t>(
        std::clamp(static_cast<double>(time - window.begin) / width(), 0.0, static_cast<double>(bins - 1)));
  }
};

/// Joins the visits of one rank and depth that are too narrow to tell apart.
class VisitJoiner {
 public:
  VisitJoiner(Columns& out, const Axis& axis, int rank) : out_(out), axis_(axis), rank_(rank) {}

  void add(uint32_t phase, size_t depth, Interval interval) {
    if (interval.within(axis_.window).length() == 0) return;
    if (depth >= open_.size()) open_.resize(depth + 1);
    Run& run = open_[depth];
    const auto is_narrow = [&](Time length) { return static_cast<double>(length) < axis_.width(); };
    if (run.count > 0 && run.is_narrow && is_narrow(interval.length()) &&
        is_narrow(interval.begin - run.interval.end) &&
        (phase == run.phase || is_narrow(run.interval.length()))) {
      run.interval.end = interval.end;
      ++run.count;
      return;
    }
    write(depth);
    run = {phase, interval, 1, is_narrow(interval.length())};
  }

  void finish() {
    for (size_t depth = 0; depth < open_.size(); ++depth) write(depth);
  }

 private:
  struct Run {
    uint32_t phase = 0;
    Interval interval;
    uint64_t count = 0;
    bool is_narrow = false;
  };

  void write(size_t depth) {
    if (const Run& run = open_[depth]; run.count > 0)
      out_.add({rank_, run.phase, depth, seconds(run.interval.begin), seconds(run.interval.end), run.count});
  }

  Columns& out_;
  const Axis& axis_;
  int rank_;
  std::vector<Run> open_;
};

struct DrawnPath {
  struct Step {
    ThreadRef thread;
    Interval interval;
  };
  std::vector<Step> steps;

  explicit DrawnPath(const Engine& engine) {
    const auto& timelines = engine.get<Timelines>();
    for (const PathStep& step : find_critical_path(timelines)) {
      const Timeline& timeline = timelines.threads[step.timeline];
      steps.push_back({{timeline.rank, static_cast<int>(timeline.thread)}, step.interval});
    }
  }
};

}  // namespace

std::string answer_tile(const Query& query) {
  const Selection selection = query.selection();
  const Tile tile = query.open().engine.get<Tiles>().tile(
      {query.window(selection), selection.ranks(), query.count("bins", usual_bins, most_bins),
       query.count("rows", 256, 256), query.arguments.text("threads") == "1", query.filter()});
  std::vector<Object> rows;
  for (const auto& row : tile.rows)
    rows.emplace_back()
        .add("first", row.front().rank)
        .add("last", row.back().rank)
        .add("count", row.size())
        .add("thread", row.front().thread);
  const TileFunctions functions =
      query.arguments.text("functions") == "1" ? functions_in(query.open().engine, tile) : TileFunctions();
  const Object head = Object()
                          .add("from_s", seconds(tile.grid.span().begin))
                          .add("bin_s", seconds(Time{1} << tile.grid.shift))
                          .add("bins", tile.grid.count)
                          .add("categories", category_count)
                          .add_objects("rows", rows)
                          .add_list("functions", cells_of(functions.names));
  std::string answer =
      with_head(head, {reinterpret_cast<const char*>(tile.shares.data()), tile.shares.size()});
  if (!functions.names.empty()) answer.append(functions.bins.begin(), functions.bins.end());
  return answer;
}

std::string answer_phases(const Query& query) {
  const Trace& trace = query.trace();
  const Selection selection = query.selection();
  const Axis axis(query, selection);
  constexpr size_t most_ranks = 256;
  std::vector<Cell> names;
  std::vector<size_t> depths;
  for (const Phase& phase : trace.phases) {
    names.emplace_back(phase.name);
    depths.push_back(phase.parent.exists() ? depths[phase.parent] + 1 : 0);
  }
  Columns visits({"rank", "phase", "depth", "start_s", "end_s", "count"});
  for (const int rank : std::span(selection.ranks()).first(std::min(selection.ranks().size(), most_ranks))) {
    VisitJoiner joiner(visits, axis, rank);
    for (const PhaseVisit& visit : trace.ranks[rank].phases)
      if (visit.thread == 0) joiner.add(visit.phase, depths[visit.phase], visit.interval);
    joiner.finish();
  }
  return Object().add_list("names", names).add_object("visits", visits.object()).text();
}

std::string answer_counter(const Query& query) {
  const Trace& trace = query.trace();
  const auto metric = query.arguments.integer("metric", 0, std::ssize(trace.metrics) - 1);
  if (!metric) throw Error("'metric' is missing");
  const Selection selection = query.selection();
  const Axis axis(query, selection);
  std::vector<std::optional<double>> low(axis.bins);
  std::vector<std::optional<double>> high(axis.bins);
  const auto add = [&](Interval interval, double value) {
    if (interval.end < axis.window.begin || interval.begin >= axis.window.end) return;
    for (size_t bin = axis.bin_of(interval.begin), last = axis.bin_of(interval.end); bin <= last; ++bin) {
      low[bin] = std::min(low[bin].value_or(value), value);
      high[bin] = std::max(high[bin].value_or(value), value);
    }
  };
  for (const int rank : selection.ranks()) {
    std::map<uint32_t, const Reading*> last_by_thread;
    for (const Reading& reading : trace.ranks[rank].readings) {
      if (reading.metric != *metric) continue;
      const Reading* last = std::exchange(last_by_thread[reading.thread], &reading);
      if (!trace.metrics[*metric].accumulates) {
        add({reading.time, reading.time}, reading.value);
        if (last != nullptr) add({last->time, reading.time - 1}, last->value);
      } else if (last != nullptr && reading.time > last->time) {
        add({last->time, reading.time - 1},
            (reading.value - last->value) / seconds(reading.time - last->time));
      }
    }
  }
  return Object().add_list("low", cells_of(low)).add_list("high", cells_of(high)).text();
}

std::string answer_path(const Query& query) {
  using Step = DrawnPath::Step;
  const Axis axis(query, query.selection());
  const auto steps_in = [&all = query.open().engine.get<DrawnPath>().steps](Interval window) {
    const auto first =
        std::ranges::upper_bound(all, window.begin, {}, [](const Step& step) { return step.interval.end; });
    return std::span(first, std::ranges::lower_bound(first, all.end(), window.end, {},
                                                     [](const Step& step) { return step.interval.begin; }));
  };
  Columns steps({"rank", "thread", "start_s", "end_s"});
  const auto add = [&](ThreadRef thread, Interval interval) {
    steps.add({thread.rank, thread.thread, seconds(interval.begin), seconds(interval.end)});
  };
  const bool exact = steps_in(axis.window).size() <= 2 * axis.bins;
  if (exact)
    for (const Step& step : steps_in(axis.window)) add(step.thread, step.interval);
  for (size_t bin = 0; !exact && bin < axis.bins; ++bin) {
    const Interval slice{axis.start_of(bin), axis.start_of(bin + 1)};
    std::map<int, Time> by_rank;
    for (const Step& step : steps_in(slice))
      by_rank[step.thread.rank] += step.interval.within(slice).length();
    if (!by_rank.empty())
      add({std::ranges::max_element(by_rank, {}, [](const auto& entry) { return entry.second; })->first},
          slice);
  }
  return Object().add_object("steps", steps.object()).add("exact", exact).text();
}

}  // namespace rankscope::server
