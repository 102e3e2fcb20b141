// From a total, such as a row of a profile or a finding, to the one instance that is worth a look.
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "engine/time/io_pieces.hpp"
#include "engine/time/samples.hpp"
#include "features/common/route.hpp"
#include "features/timeline/feature.hpp"

namespace rankscope::server {
namespace {

struct Instance {
  Time score = -1;  ///< the highest wins; below 0 there is none
  ThreadRef thread;
  Interval interval;
  SiteId site;  ///< if it is a call
  ThreadRef cause{-1};

  void improve(const Instance& other) {
    if (other.score > score) *this = other;
  }
};

template <class Find>
Instance best_instance(const Trace& trace, const Selection& selection, const Find& find) {
  Instance best;
  for (const Instance& one : map_ranks(trace, selection, find)) best.improve(one);
  return best;
}

/// With the cause of its longest wait, unless that is given.
Instance instance_of_call(const Scene& scene, int number, CallId id, Time score, const Wait* wait = nullptr) {
  const Rank& rank = scene.trace.ranks[number];
  const Call& call = rank.calls[id];
  Instance instance{score, {number, rank.thread_of(id)}, {call.enter, call.leave}, call.site};
  for (const Wait& own : wait == nullptr ? scene.waits_from(number, id) : std::span<const Wait>()) {
    if (own.call != id) break;
    if (wait == nullptr || own.interval.length() > wait->interval.length()) wait = &own;
  }
  if (wait != nullptr && wait->cause.rank >= 0 && wait->cause.call.exists())
    instance.cause = {wait->cause.rank, scene.trace.ranks[wait->cause.rank].thread_of(wait->cause.call)};
  return instance;
}

std::string text_of(const Instance& instance) {
  Object answer;
  answer.add("found", instance.score >= 0);
  if (instance.score >= 0)
    answer.add("rank", instance.thread.rank)
        .add("thread", instance.thread.thread)
        .add("site", instance.site.exists() ? int64_t{instance.site} : -1)
        .add("start_s", seconds(instance.interval.begin))
        .add("end_s", seconds(instance.interval.end))
        .add("cause_rank", instance.cause.rank)
        .add("cause_thread", instance.cause.thread);
  return answer.text();
}

/// By location: is it at the `site`, and within the lines `first` to `last` of the file `source`?
std::vector<bool> wanted_places(const Query& query) {
  const OpenTrace& open = query.open();
  const auto site = query.arguments.text("site");
  const auto file = query.arguments.integer("source", 0, INT32_MAX);
  const int64_t first = query.arguments.integer("first", 0, INT32_MAX).value_or(0);
  const int64_t last = query.arguments.integer("last", 0, INT32_MAX).value_or(first);
  std::vector<bool> wanted;
  wanted.reserve(open.trace.locations.size());
  for (const Location& location : open.trace.locations)
    wanted.push_back((!site || location.site() == site) &&
                     (!file || (open.files.of_location[wanted.size()] == *file && location.line >= first &&
                                location.line <= last)));
  return wanted;
}

Instance longest_call(const Query& query, const Selection& selection) {
  const Trace& trace = query.trace();
  const Scene& scene = query.open().scene;
  const std::vector<bool> places = wanted_places(query);
  const auto name = query.arguments.text("callee");
  std::vector<bool> sites;
  sites.reserve(trace.sites.size());
  for (const Site& site : trace.sites) {
    const Function& function = trace.functions[site.function];
    sites.push_back(places[site.location] &&
                    (name ? function.name == *name : function.role != DeviceRole::idle));
  }
  if (std::ranges::count(sites, true) == 0) return {};
  const auto chosen = scene.chosen(query.filter());
  return best_instance(trace, selection, [&](int number, const Rank& rank) {
    std::pair<Time, CallId> longest(-1, {});
    chosen->for_each(number, rank.calls.span(0, rank.calls.size()), [&](const Call& call) {
      if (!sites[call.site] || !selection.touches(number, call)) return true;
      const Time all = rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
      const Time each = call.is(Call::summed) ? all / std::max<Time>(1, rank.count_of(call)) : all;
      if (each > longest.first) longest = {each, call.id};
      return true;
    });
    Instance best =
        longest.first < 0 ? Instance() : instance_of_call(scene, number, longest.second, longest.first);
    io::Scope{trace, selection}.for_each_piece_between_calls(number, [&](const io::Piece& piece) {
      const bool has_row = piece.call->thread < rank.threads.size();
      if (sites[piece.call->site])
        best.improve(
            {piece.time, {number, has_row ? static_cast<int>(piece.call->thread) : 0}, piece.interval});
    });
    return best;
  });
}

/// The most samples in a row, on one thread, in the function `sampled` or else at the wanted places.
Instance longest_stretch(const Query& query, const Selection& selection, bool with_callees) {
  const Trace& trace = query.trace();
  const auto name = query.arguments.text("sampled");
  std::vector<bool> places = wanted_places(query);
  for (size_t place = 0; name && place < places.size(); ++place)
    places[place] = function_around(trace.locations[place]) == *name;
  std::vector<bool> frames;
  frames.reserve(trace.frames.size());
  for (const Frame& frame : trace.frames)
    frames.push_back(with_callees ? places[frame.location] || (frame.parent.exists() && frames[frame.parent])
                                  : places[trace.frames[own_frame(trace, FrameId(frames.size()))].location]);
  const Time period = trace.sample_period;
  return best_instance(trace, selection, [&](int number, const Rank& rank) {
    Instance best, run;
    const Sample* last = nullptr;
    for (const Sample& sample : rank.samples) {
      const Sample* before = std::exchange(last, nullptr);
      if (!frames[sample.frame] || !selection.contains(number, sample.time)) continue;
      // A longer gap is time in a call, where no samples are taken.
      if (before == nullptr || before->thread != sample.thread || sample.time - before->time > 2 * period)
        run = {0,
               {number, sample.thread < rank.threads.size() ? static_cast<int>(sample.thread) : 0},
               {std::max<Time>(0, sample.time - period / 2)}};
      run.score += period;
      run.interval.end = sample.time + period / 2;
      best.improve(run);
      last = &sample;
    }
    return best;
  });
}

Instance longest_visit(const Trace& trace, const Selection& selection, const Visits& visits) {
  return best_instance(trace, selection, [&](int number, const Rank&) {
    Instance best;
    for (const Interval visit : visits[number])
      if (const Time time = selection.overlap(number, visit); time > 0)
        best.improve({time, {number}, visit.within({0, trace.duration})});
    return best;
  });
}

}  // namespace

std::string answer_longest(const Query& query) {
  const Engine& engine = query.open().engine;
  const Selection selection = query.selection();
  if (const auto phase = query.arguments.text("visit"))
    return text_of(longest_visit(engine.trace, selection, phase_intervals(engine, *phase)));
  if (query.arguments.has("loop")) {
    const std::vector<Loop>& loops = engine.get<Loops>().all;
    const int64_t loop = query.arguments.integer("loop", 1, std::ssize(loops)).value_or(1);
    return text_of(longest_visit(engine.trace, selection, loops[loop - 1].trips));
  }
  const auto kind = query.arguments.choice("of", {"calls", "samples", "stacks"});
  const Instance call = !kind || kind == "calls" ? longest_call(query, selection) : Instance();
  return text_of(call.score >= 0 || kind == "calls" ? call
                                                    : longest_stretch(query, selection, kind == "stacks"));
}

std::string answer_instance(const Query& query) {
  const Scene& scene = query.open().scene;
  const Trace& trace = scene.trace;
  const Selection named = query.selection();
  const Interval wanted = query.window(named);
  // A wait that is the interval beats a call that begins with it, and then one of the named ranks any other.
  return text_of(best_instance(trace, Selection(trace), [&](int number, const Rank& rank) {
    Instance best;
    for (int thread = 0; thread < std::ssize(rank.threads); ++thread) {
      size_t hint = SIZE_MAX;
      const CallId id = scene.spot_at({number, thread}, (wanted.begin + wanted.end) / 2, hint).call;
      if (!id.exists() || trace.role_of(rank.calls[id]) == DeviceRole::idle) continue;
      if (rank.calls[id].enter == wanted.begin && named.has_rank(number))
        best.improve(instance_of_call(scene, number, id, 0));
      for (const Wait& wait : scene.waits_from(number, id)) {
        if (wait.call != id) break;
        if (wait.interval.within(wanted) != wanted) continue;
        const bool is_named = named.has_rank(number) || named.has_rank(wait.cause.rank);
        if (wait.interval == wanted || is_named)
          best.improve(instance_of_call(scene, number, id,
                                        (wait.interval == wanted ? 2 : 0) + (is_named ? 1 : 0), &wait));
      }
    }
    return best;
  }));
}

}  // namespace rankscope::server
