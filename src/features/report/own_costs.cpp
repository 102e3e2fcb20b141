#include "features/report/own_costs.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/time/counter.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/time_use.hpp"
#include "engine/time/unsampled.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {
namespace {

Interval selected_span(const Run& run) { return measured_span(run.trace).within(run.selection.window()); }

/// The stretch of a rank's own code for which its main thread has the most time and no samples.
Item least_sampled(const Run& run, int rank) {
  const auto& timelines = run.engine.get<Timelines>();
  const Timeline& timeline = timelines.threads[timelines.ids.of(rank, 0)];
  ActivityTimes times(timelines.activities.size());
  size_t hint = 0;
  run.selection.for_each_part(
      rank, active_span(run.trace, run.trace.ranks[rank], selected_span(run)), [&](Interval part) {
        timeline.tally(part, 1, times, hint);
        for (const Sample& sample : timeline.samples_in(part))
          timeline.tally({sample.time, sample.time + 1},
                         -static_cast<int>(std::min<Time>(run.trace.sample_period, INT32_MAX)), times, hint);
      });
  Item item{rank};
  Time most = INT64_MIN;
  for (const uint32_t id : times.used()) {
    const Activity& activity = timelines.activities[id];
    if ((activity.is_own_code() || activity.line.exists()) && times[id] > most)
      std::tie(item.activity, most) = std::pair(activity, times[id]);
  }
  return item;
}

Glimpsed glimpses_of(const Run& run, std::span<const int> ranks, Spent use) {
  using Kind = resources::Glimpse::Kind;
  return {run.engine.get<Timelines>(), run.selection, ranks,
          use == Spent::asleep ? Kind::asleep : Kind::faulting};
}

/// The pieces of a rank's timeline that hold its time of that use, which was glimpsed at these moments.
std::vector<Interval> pieces_with(const Run& run, int rank, Spent use, const std::vector<Time>& moments) {
  const auto& timelines = run.engine.get<Timelines>();
  const Timeline& timeline = timelines.threads[timelines.ids.of(rank, 0)];
  const auto activity_of = [&](size_t piece) -> const Activity& {
    return timelines.activities[timeline.known[timeline.activities[piece]]];
  };
  // Paging that is estimated from counters is spread over all code, so it goes with the piece that it was cut
  // from.
  const auto whole_of = [&](size_t piece) {
    return activity_of(piece).kind == Activity::Kind::paging && !activity_of(piece).line.exists() &&
                   piece + 1 < timeline.starts.size() && activity_of(piece + 1).is_own_code()
               ? piece + 1
               : piece;
  };
  std::map<uint32_t, size_t> seen;
  for (const Time moment : moments)
    ++seen[timeline.activities[whole_of(timeline.piece_at(moment).value_or(0))]];
  const Interval active = active_span(run.trace, run.trace.ranks[rank], selected_span(run));
  std::vector<Interval> pieces;
  for (size_t piece = 0; piece + 1 < timeline.starts.size(); ++piece) {
    const size_t whole = whole_of(piece);
    const Activity& activity = activity_of(whole);
    // A cost that was seen nowhere is taken to be everywhere.
    const bool holds = use == Spent::io ? activity.kind == Activity::Kind::io
                       : activity.is_own_code()
                           ? 10 * seen[timeline.activities[whole]] >= moments.size()
                           : use == Spent::kernel && activity.kind == Activity::Kind::paging;
    if (holds)
      run.selection.for_each_part(rank, active.within({timeline.starts[piece], timeline.starts[piece + 1]}),
                                  [&](Interval part) {
                                    if (part.length() > 0) pieces.push_back(part);
                                  });
  }
  return pieces;
}

/// A fault also costs time that counts as the user's, on the line that faults: the way back, cold caches, and
/// a hypervisor's work. That line may do real work as well, so it adds at most a quarter.
Time with_aftermath(const Run& run, int rank, Time in_kernel, const std::vector<LocationId>& lines) {
  const Time sampled = run.trace.sample_period *
                       std::ranges::count_if(run.trace.ranks[rank].samples, [&](const Sample& sample) {
                         const LocationId line =
                             run.trace.frames[own_frame(run.trace, sample.frame)].location;
                         return run.selection.contains(rank, sample.time) &&
                                std::ranges::binary_search(lines, line, std::less());
                       });
  return in_kernel + std::min(sampled, in_kernel / 4);
}

/// Nothing unless it is significant even if its estimate is half too high. The message lacks its advice.
std::optional<Finding> describe_use(const Run& run, const TimeUse& time, Spent use, const char* title,
                                    const char* words) {
  if (!is_significant(time.total[use] / 3 * 2, time.total.all())) return std::nullopt;
  TimeByRank by_rank;
  for (size_t index = 0; index < time.ranks.size(); ++index)
    by_rank.emplace_back(run.selection.ranks()[index], time.ranks[index][use]);
  Item place = least_sampled(run, std::ranges::max(by_rank, {}, &TimeByRank::value_type::second).first);
  place.line = glimpses_of(run, main_ranks(by_rank), use).line().value_or(LocationId());
  Finding finding{.kind = use_names[static_cast<size_t>(use)],
                  .title = title,
                  .seconds = seconds(time.total[use]),
                  .share = seconds(time.total[use]) / seconds(time.total.all()),
                  .ranks = main_ranks(by_rank)};
  set_place(finding, location_of(run.trace, place));
  finding.message = fmt::format(
      "{} {} {} outside MPI and file calls{}.", capitalised(show_ranks(finding.ranks)),
      finding.ranks.size() == 1 ? "is" : "are", words,
      place.line.exists() || place.activity.computes() ? ", most of all in " + describe_item(run.trace, place)
                                                       : "");
  finding.next = run.command_line(use == Spent::kernel ? "paging" : "counters");
  return finding;
}

struct Growth {
  int rank = 0;
  double from = 0, to = 0;
};

/// Memory that grows in each of the last three quarters of the run, and in all by a quarter and by 64 MB.
/// Filling it once at the start is no growth.
std::vector<Growth> find_growth(const Run& run) {
  std::vector<Growth> growing;
  const Interval selected = selected_span(run);
  for (const int number : run.selection.ranks()) {
    const Rank& rank = run.trace.ranks[number];
    const Counter resident(run.trace, rank, resources::usage::resident);
    const Interval span = active_span(run.trace, rank, selected);
    const auto after = [&](Time quarters) { return resident.at(span.begin + span.length() / 4 * quarters); };
    const double growth = after(4) - after(1);
    constexpr Time shortest = 400'000'000;  // two readings a quarter
    if (span.length() >= shortest && growth > std::max(64e6, after(1) / 4) &&
        std::ranges::all_of(std::array{1, 2, 3},
                            [&](Time quarter) { return after(quarter + 1) - after(quarter) > growth / 25; }))
      growing.push_back({number, after(0), after(4)});
  }
  return growing;
}

/// Sampled functions, hottest first.
std::vector<SampledFunction> hottest(const Run& run) {
  Selection measured = run.selection;
  measured.keep_window(selected_span(run));
  std::vector<SampledFunction> all = sampled_functions(run.trace, sampled_time(run.trace, measured));
  // Fewer samples leave a share uncertain by more than a third.
  std::erase_if(all, [&](const SampledFunction& hot) { return hot.time < 9 * run.trace.sample_period; });
  return all;
}

/// Unnamed code may be many functions of a library. Says which named one leads to most of it.
std::string describe_way_in(const Run& run, const Location& unnamed, Time total) {
  const Trace& trace = run.trace;
  const auto place = [&](FrameId frame) -> const Location& {
    return trace.locations[trace.frames[frame].location];
  };
  Selection measured = run.selection;
  measured.keep_window(selected_span(run));
  const std::vector<Time> sampled = sampled_time(trace, measured);
  std::map<std::string, Time> by_caller;
  for (size_t index = 0; index < sampled.size(); ++index) {
    FrameId frame(index);
    if (sampled[index] == 0 || !place(frame).caller.empty() || place(frame).module != unnamed.module)
      continue;
    while (frame.exists() && place(frame).caller.empty()) frame = trace.frames[frame].parent;
    if (frame.exists()) by_caller[place(frame).caller] += sampled[index];
  }
  if (by_caller.empty()) return "";
  const auto& [caller, time] =
      *std::ranges::max_element(by_caller, {}, [](const auto& one) { return one.second; });
  return fmt::format(", above all under {} ({})", short_function(caller),
                     show_share(seconds(time) / seconds(total)));
}

}  // namespace

std::vector<Finding> find_own_costs(const Run& run) {
  const auto time = run.engine.get<TimeUse>(run.selection);
  std::vector<Finding> findings;
  auto kernel = describe_use(run, *time, Spent::kernel, "Time in the kernel", "in the kernel");
  if (const std::vector<Growth> growing = find_growth(run); !growing.empty()) {
    const Growth most = std::ranges::max(growing, {}, [](const Growth& one) { return one.to - one.from; });
    // Touching new memory is what the kernel's time goes on, so that is its cost.
    Finding& finding = findings.emplace_back(std::exchange(kernel, std::nullopt).value_or(Finding()));
    finding.kind = "memory";
    finding.title = "Growing memory";
    finding.ranks.clear();
    std::ranges::transform(growing, std::back_inserter(finding.ranks), &Growth::rank);
    finding.message = fmt::format(
        "The memory of {} grows throughout the run, on rank {} from {} to {}. {}{}Look for what is allocated "
        "in each step and never freed.",
        show_ranks(finding.ranks), most.rank, show_bytes(most.from), show_bytes(most.to), finding.message,
        finding.message.empty() ? "" : " ");
    finding.next = run.command_line("paging");
  }
  if (kernel)
    findings.emplace_back(*kernel).message +=
        " Page faults are the usual reason, as when memory is freed and allocated again in each step.";
  if (const auto asleep = describe_use(run, *time, Spent::asleep, "Asleep", "asleep"))
    findings.emplace_back(*asleep).message +=
        " That is a sleep, or a wait for a child process, a socket or a device.";
  return findings;
}

Scalings without_own_cost(const Run& run, const Finding& finding) {
  const auto time = run.engine.get<TimeUse>(run.selection);
  const Spent use = finding.kind == "io"       ? Spent::io
                    : finding.kind == "asleep" ? Spent::asleep
                                               : Spent::kernel;
  Scalings scalings(run.trace.ranks.size());
  for (size_t index = 0; index < time->ranks.size(); ++index) {
    const int rank = run.selection.ranks()[index];
    // Counters do not say which thread's time it was.
    if (use != Spent::io && run.trace.ranks[rank].seats() > 1) return {};
    const Glimpsed glimpsed = glimpses_of(run, {&rank, use == Spent::io ? 0U : 1U}, use);
    const std::vector<Interval> pieces = pieces_with(run, rank, use, glimpsed.moments());
    Time room = 0;
    for (const Interval piece : pieces) room += piece.length();
    const Time spent = time->ranks[index][use];
    const Time cost =
        std::min(room, use == Spent::io       ? room
                       : use == Spent::kernel ? with_aftermath(run, rank, spent, glimpsed.lines())
                                              : spent);
    for (const Interval piece : pieces) scalings[rank].push_back({piece, 1 - seconds(cost) / seconds(room)});
  }
  return scalings;
}

std::vector<Finding> find_hot_spots(const Run& run, std::span<const Finding> findings) {
  const Time total = rank_time(run.trace, run.selection);
  std::vector<Finding> found;
  for (const SampledFunction& hot : hottest(run)) {
    const Location& location = run.trace.locations[hot.line];
    // All of a program without symbols is no spot.
    const bool is_whole_program = location.caller.empty() && location.module.find(".so") == std::string::npos;
    if (4 * hot.time < total || is_whole_program ||
        (!location.caller.empty() && std::ranges::count(findings, location.caller, &Finding::caller) > 0))
      continue;
    Finding& finding = found.emplace_back(Finding{
        .kind = "hot_spot",
        .title = "Hot spot",
        .message = fmt::format("Much of the computation is in {}{}. That is no fault, but it is where "
                               "faster code would gain most.",
                               describe_item(run.trace, {.line = hot.line}),
                               location.caller.empty() ? describe_way_in(run, location, total) : ""),
        .seconds = seconds(hot.time),
        .share = seconds(hot.time) / seconds(total),
        .ranks = run.selection.ranks(),
        .next = run.command_line("profile")});
    std::erase_if(finding.ranks, [&](int rank) {
      return std::ranges::none_of(run.trace.ranks[rank].samples, [&](const Sample& sample) {
        const Location& own =
            run.trace.locations[run.trace.frames[own_frame(run.trace, sample.frame)].location];
        return own.caller == location.caller && own.module == location.module;
      });
    });
    set_place(finding, location);
  }
  return found;
}

std::string describe_own_costs(const Run& run) {
  const auto time = run.engine.get<TimeUse>(run.selection);
  const auto share = [&](Time part) { return show_share(seconds(part) / seconds(time->total.all())); };
  std::vector<std::string> functions;
  for (const SampledFunction& hot : hottest(run))
    if (functions.size() < 3)
      functions.push_back(fmt::format("{} {}", short_function(hot.name), share(hot.time)));
  std::string text = functions.empty() ? "" : fmt::format("Hottest: {}.", show_list(functions));
  if (!time->knows(Spent::kernel)) return text;
  std::pair<double, int> peak;
  for (const int rank : run.selection.ranks())
    for (const Counter resident(run.trace, run.trace.ranks[rank], resources::usage::resident);
         const Reading& reading : resident.readings())
      if (reading.value > peak.first) peak = {reading.value, rank};
  return fmt::format("{}{}File I/O takes {} and the kernel {}; memory peaks at {} on rank {}.", text,
                     text.empty() ? "" : " ",
                     time->knows(Spent::io) ? share(time->total[Spent::io]) : "an unknown share",
                     share(time->total[Spent::kernel]), show_bytes(peak.first), peak.second);
}

}  // namespace rankscope
