#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/hang/diagnosis.hpp"
#include "features/hang/feature.hpp"
#include "features/hang/gaps.hpp"
#include "features/hang/position_words.hpp"

namespace rankscope {
namespace {

using Positions = std::vector<size_t>;

Row blocked_row(const Standstill& all, size_t index) {
  const Position& position = all.positions[index];
  const SiteId site = all.trace.ranks[position.rank].calls[position.call].site;
  const Location& location = all.trace.location_of(site);
  return {position.rank,
          all.trace.function_of(site).name,
          site_cell(location),
          all.waits_for(index),
          caller_cell(location),
          position.thread,
          seconds(position.duration),
          text_or_null(describe_arguments(all.trace, position)),
          all.graph.is_stuck(position.rank)};
}

/// Streamed, since thousands of ranks may each wait for thousands.
Table blocked_table(const std::shared_ptr<const Standstill>& all, Positions selected) {
  std::erase_if(selected, [&](size_t index) { return !all->positions[index].is_in_mpi(); });
  return {.name = "blocked",
          .title = "Threads in MPI",
          .fields = {{"rank", Unit::number},
                     {"function"},
                     site_field,
                     {"waits_for"},
                     {"caller", Unit::function, 3},
                     {"thread", Unit::number, 2},
                     {"seconds", Unit::seconds},
                     {"arguments", Unit::plain, 1},
                     {"deadlocked", Unit::plain, 4}},
          .stream =
              [all, selected](const RowVisitor& visit) {
                for (const size_t index : selected)
                  if (!visit(blocked_row(*all, index))) return;
              },
          .streamed_rows = selected.size(),
          .in_text = false};
}

struct Place {
  std::string description;
  std::string arguments;  ///< of the last rank
  std::vector<int> ranks;
  std::set<int> threads;
  std::vector<WaitGraph::Node> nodes;
  const Position* longest = nullptr;
  Time shortest = 0;
  bool same_arguments = true;
};

/// The smallest group comes first, since the odd one out is the likeliest cause.
std::vector<Place> group_by_place(const Standstill& all, const Positions& selected) {
  constexpr size_t few = 8;
  std::map<std::pair<std::string, std::string>, Place> groups;
  for (const size_t index : selected) {
    const Position& position = all.positions[index];
    const std::string description = describe_position(all.trace, position);
    const std::string arguments = describe_arguments(all.trace, position);
    Place& place = groups[{description, selected.size() <= few ? arguments : ""}];
    place.same_arguments &= place.ranks.empty() || arguments == place.arguments;
    place.description = description;
    place.arguments = arguments;
    place.shortest = place.ranks.empty() ? position.duration : std::min(place.shortest, position.duration);
    if (place.ranks.empty() || position.duration > place.longest->duration) place.longest = &position;
    if (place.ranks.empty() || place.ranks.back() != position.rank) place.ranks.push_back(position.rank);
    place.threads.insert(position.thread);
    place.nodes.push_back(all.nodes[index]);
  }
  std::vector<Place> places;
  places.reserve(groups.size());
  for (auto& [key, place] : groups) places.push_back(std::move(place));
  std::ranges::stable_sort(
      places, {}, [](const Place& place) { return std::pair(place.ranks.size(), place.ranks.front()); });
  return places;
}

std::string describe_place(const Standstill& all, const Place& place) {
  const std::string longest = show_seconds(seconds(place.longest->duration));
  const bool alike = 10 * place.shortest >= 9 * place.longest->duration;
  const Position& one = *place.longest;
  const bool names_thread =
      all.trace.ranks[one.rank].threads.size() > 1 && (place.nodes.size() == 1 || all.trace.has_constructs());
  const std::vector<int> threads(place.threads.begin(), place.threads.end());
  std::string text = fmt::format(
      "{}{}: {}", capitalised(show_ranks(place.ranks)),
      names_thread ? fmt::format(", thread{} {}", threads.size() > 1 ? "s" : "", show_ranges(threads)) : "",
      place.description);
  if (one.state != Position::State::gone && one.state != Position::State::unknown && one.duration > 0)
    text += fmt::format(" for {}{}", alike ? "" : show_seconds(seconds(place.shortest)) + " to ", longest);
  if (const std::string arguments = describe_arguments(all.trace, one); !arguments.empty())
    text +=
        fmt::format(" ({}{})", place.same_arguments ? "" : fmt::format("on rank {}: ", one.rank), arguments);
  if (const auto others = all.graph.ranks_behind(place.nodes); !others.empty())
    text += "; waiting for " + show_ranks(others);
  return text;
}

Table places_table(const Standstill& all, const Positions& selected) {
  Table table{"places",
              "Where the ranks are",
              {{"ranks"},
               {"count", Unit::count},
               {"state"},
               {"function"},
               site_field,
               caller_field,
               {"shortest_s", Unit::seconds},
               {"longest_s", Unit::seconds},
               {"waits_for"},
               {"threads"},
               {"description"}}};
  table.as_sentences = true;
  constexpr std::array states = {"blocked", "polling", "computing", "gone", "unknown", "held", "idle"};
  for (const Place& place : group_by_place(all, selected)) {
    const Position& one = *place.longest;
    const SiteId site = one.call.exists() ? all.trace.ranks[one.rank].calls[one.call].site : SiteId();
    const Location& location = site.exists() ? all.trace.location_of(site) : all.trace.locations[0];
    table.rows.push_back({place.ranks, place.ranks.size(), states.at(static_cast<size_t>(one.state)),
                          site.exists() ? Cell(all.trace.function_of(site).name) : Cell(),
                          site_cell(location), caller_cell(location), seconds(place.shortest),
                          seconds(one.duration), all.graph.ranks_behind(place.nodes),
                          std::vector(place.threads.begin(), place.threads.end()),
                          describe_place(all, place)});
  }
  return table;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto all = std::make_shared<const Standstill>(find_standstill(run.trace));
  const Diagnosis diagnosis = diagnose(run, *all);
  Positions selected;
  for (size_t index = 0; index < all->positions.size() && !run.trace.is_excerpt; ++index)
    if (run.selection.has_rank(all->positions[index].rank)) selected.push_back(index);
  Table places = places_table(*all, selected);
  if (run.trace.is_excerpt) places.in_text = false;
  const bool has_window =
      request.arguments.has("from") || request.arguments.has("to") || request.arguments.has("phase");
  const Table job{.name = "job",
                  .title = "Job",
                  .fields = {{"state"}, {"running"}, {"idle_s", Unit::seconds}, {"stopped_by"}},
                  .rows = {{diagnosis.state, run.trace.is_running(), seconds(diagnosis.idle),
                            text_or_null(diagnosis.stopped_by)}},
                  .in_text = false};
  return {.summary = {diagnosis.verdict},
          .tables = {blocked_table(all, selected), std::move(places), job},
          .findings = diagnosis.findings,
          .warnings =
              has_window
                  ? std::vector<std::string>{"hang looks at the end of the trace, so only --ranks narrows it"}
                  : std::vector<std::string>()};
}

}  // namespace

Command hang_command() {
  return {.name = "hang",
          .help = "Whether a running or dead job is stuck, where each rank is, and why",
          .analyse = analyse,
          .sees_whole_run = true};
}

Verdict explain_ending(const Run& run) {
  if (run.trace.is_excerpt) return {};  // the end of a profile is not that of its job
  Diagnosis diagnosis = diagnose(run, find_standstill(run.trace));
  for (Finding& finding : diagnosis.findings) finding.next = run.command_line("hang");
  return {diagnosis.state == "unknown" ? "" : diagnosis.verdict, std::move(diagnosis.findings)};
}

}  // namespace rankscope
