// Reads an archive's ranks in parallel, joins them, and says what the trace lacks.
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "interchange/common/unseen_time.hpp"
#include "interchange/otf2/eztrace.hpp"
#include "interchange/otf2/otf2.hpp"
#include "interchange/otf2/streams.hpp"
#include "trace/link/devices.hpp"
#include "trace/link/file_operations.hpp"
#include "trace/link/link.hpp"
#include "trace/logs/endings.hpp"

namespace rankscope::otf2 {
namespace {

std::string counted(uint64_t count, std::string_view noun) {
  return show_count(static_cast<int64_t>(count), noun);
}

void adopt_sites(const Layout& layout, const std::vector<Outcome>& outcomes, Trace& trace,
                 Catalogue& catalogue) {
  std::vector<std::vector<SiteId>> sites(outcomes.size());
  for (size_t rank = 0; rank < outcomes.size(); ++rank) {
    for (const auto& [region, location] : outcomes[rank].sites) {
      const Layout::Region& about = layout.regions.at(region);
      const FunctionId function = catalogue.function(about.name);
      if (about.construct != Construct::none) trace.functions[function].construct = about.construct;
      sites[rank].push_back(catalogue.site(function, location));
    }
    for (const auto& [communicator, region] : outcomes[rank].creations)
      trace.communicators[communicator].created_by = layout.regions.at(region).name;
  }
  for_each_in_parallel(sites.size(), [&](size_t rank) {
    Calls& calls = trace.ranks[rank].calls;
    for (const Call& call : calls) calls.set_site(call.id, sites[rank][call.site]);
  });
}

uint64_t open_calls(const Rank& rank) {
  return std::ranges::count_if(rank.calls, [](const Call& call) { return call.is(Call::open); });
}

Ending infer_ending(const Trace& trace, const Rank& rank, const Outcome& outcome, bool has_open_calls) {
  const auto finalize = find_lifetime_call(trace, rank, FunctionClass::finalize);
  if (finalize && !finalize->is(Call::open)) return Ending::finished;
  if (has_open_calls) return outcome.ends_paused ? Ending::cut_off : Ending::killed;
  // Some tools record neither MPI_Init nor MPI_Finalize.
  const bool began = find_lifetime_call(trace, rank, FunctionClass::init).has_value();
  if (!began) return Ending::finished;
  return outcome.ends_paused ? Ending::cut_off : Ending::exited;
}

void restore_neighbourhoods(std::string_view text, const Trace& trace, Rank& rank) {
  for (const std::string_view list : split(text, ';')) {
    if (list.empty()) continue;
    const auto words = split(list, ' ');
    Neighbourhood& around = rank.neighbourhoods.emplace_back(Neighbourhood{
        CommId(parse_integer(words[0], property::neighbours, 0, std::ssize(trace.communicators) - 1))});
    for (const std::string_view word : std::span(words).subspan(1))
      around.sources.push_back(static_cast<int>(
          parse_integer(word, property::neighbours, outside_job, std::ssize(trace.ranks) - 1)));
  }
}

/// What our own archives say of a rank.
void restore_rank(const Definitions& definitions, const Process& process, const Trace& trace, Rank& rank) {
  const auto& properties = lookup(definitions.process_properties, process.id);
  const auto number = [&](const char* name, int64_t highest) {
    return std::clamp<int64_t>(definitions.number(properties, name), 0, highest);
  };
  rank.ending = static_cast<Ending>(number(property::ending, static_cast<int>(Ending::missing)));
  rank.signal = static_cast<int>(number(property::signal, INT32_MAX));
  rank.pid = number(property::pid, INT64_MAX);
  rank.lost_calls = number(property::lost_calls, INT64_MAX);
  rank.last_seen = std::max(rank.last_seen, number(property::last_seen, INT64_MAX / 4));
  restore_neighbourhoods(definitions.property(properties, property::neighbours), trace, rank);
  if (rank.ending == Ending::missing && rank.calls.empty()) rank.threads.clear();
}

/// Gives the number of regions that other tools' ranks never left.
uint64_t describe_ranks(const Definitions& definitions, const Layout& layout,
                        const std::vector<Process>& processes, const std::vector<Outcome>& outcomes,
                        Trace& trace) {
  std::atomic<uint64_t> never_left = 0;
  for_each_in_parallel(processes.size(), [&](size_t number) {
    Rank& rank = trace.ranks[number];
    const Outcome& outcome = outcomes[number];
    // EZTrace names the program where others name the host, and each of its ranks counts from its own start.
    if (layout.is_eztrace)
      rank.clock = number;
    else
      rank.host = definitions.text(
          lookup(definitions.nodes, lookup(definitions.processes, processes[number].id).node).name);
    if (layout.is_own) {
      restore_rank(definitions, processes[number], trace, rank);
    } else {
      const uint64_t open = open_calls(rank);
      never_left += open;
      rank.ending = infer_ending(trace, rank, outcome, open > 0);
    }
    if (!outcome.damage.empty() || processes[number].streams.empty())
      rank.ending = rank.calls.empty() ? Ending::missing : Ending::cut_off;
  });
  return never_left;
}

void describe_run(const Definitions& definitions, const Layout& layout, const Outcome& first, Trace& trace) {
  if (!layout.is_own) {
    trace.properties = {{"creator", layout.is_eztrace ? "EZTrace" : definitions.creator}};
    if (!first.command.empty()) trace.properties.emplace_back("command", first.command);
    return;
  }
  const auto& properties = lookup(definitions.node_properties, 0);
  trace.has_gaps = definitions.number(properties, property::has_gaps) != 0;
  for (const auto& [key, value] : properties)
    if (const std::string& name = definitions.text(key); name.starts_with(property::run_prefix))
      trace.properties.emplace_back(name.substr(property::run_prefix.size()), definitions.text(value));
}

Outcome sum_of(const std::vector<Outcome>& outcomes) {
  Outcome sum;
  for (const Outcome& outcome : outcomes) {
    for (const auto& [kind, count] : outcome.unused) sum.unused[kind] += count;
    sum.damage.insert(sum.damage.end(), outcome.damage.begin(), outcome.damage.end());
    sum.misnested += outcome.misnested;
    sum.dangling += outcome.dangling;
    sum.unfinished_receives += outcome.unfinished_receives;
    sum.unfinished_collectives += std::max<int64_t>(0, outcome.unfinished_collectives);
    sum.without_definitions += outcome.without_definitions;
    sum.was_paused = sum.was_paused || outcome.was_paused;
  }
  return sum;
}

void warn_of_damage(const Definitions& definitions, const Outcome& all, std::vector<std::string>& warnings) {
  constexpr size_t most_named = 5;
  for (size_t i = 0; i < std::min(most_named, all.damage.size()); ++i)
    warnings.push_back(all.damage[i] + "; the rest of this location is left out");
  if (all.damage.size() > most_named)
    warnings.push_back("the same goes for " + counted(all.damage.size() - most_named, "more event file"));
  if (all.without_definitions > 0 && all.without_definitions + all.damage.size() < definitions.streams.size())
    warnings.push_back(fmt::format("the .def file is missing for {}, so names and times may be wrong there",
                                   counted(all.without_definitions, "location")));
  if (all.dangling > 0)
    warnings.push_back(fmt::format("cannot match {} with an undefined communicator, rank or request",
                                   counted(all.dangling, "MPI record")));
}

void warn_of_omissions(const Layout& layout, const Outcome& all, std::vector<std::string>& warnings) {
  if (layout.is_eztrace)
    warnings.push_back(fmt::format(
        "EZTrace leaves out the end of most non-blocking operations, here of {} and {}: their messages stay "
        "unmatched and their waits are not counted",
        counted(all.unfinished_receives, "receive"), counted(all.unfinished_collectives, "collective")));
  else if (all.misnested > 0)  // EZTrace's own closing region always does this
    warnings.push_back(
        fmt::format("regions do not nest at {}; one that was never left ends with the one around it",
                    counted(all.misnested, "Leave record")));
  if (all.was_paused)
    warnings.emplace_back(
        "measurement was off for part of the run; that time is left out if it was switched on again");
  std::vector<std::string> kinds;
  kinds.reserve(all.unused.size());
  for (const auto& [kind, count] : all.unused)
    kinds.push_back(fmt::format("{} {}", show_count(static_cast<int64_t>(count)), kind));
  if (!kinds.empty()) warnings.push_back("OTF2 records that no analysis uses: " + show_list(kinds));
}

}  // namespace

Trace read_archive(const Path& anchor) {
  const Definitions definitions = read_definitions(Archive(anchor));
  const std::vector<Process> processes = find_processes(definitions);
  Trace trace{.format = "otf2"};
  Catalogue catalogue(trace, processes.size());
  const Layout layout = lay_out(definitions, trace, catalogue);
  std::vector<Outcome> outcomes;
  {
    Progress progress("Reading events", definitions.streams.size());
    outcomes = map_in_parallel(processes.size(), [&](size_t number) {
      RankReader reader(definitions, layout, trace, static_cast<int>(number));
      read_streams(anchor, definitions, processes[number], reader, progress);
      return reader.finish();
    });
  }
  Outcome all = sum_of(outcomes);
  const auto is_empty = [](const Rank& rank) { return rank.calls.empty() && rank.readings.empty(); };
  if (!all.damage.empty() && std::ranges::all_of(trace.ranks, is_empty))
    throw Error("{}", all.damage.front());
  for (size_t rank = 0; layout.is_own && rank < processes.size(); ++rank)
    restore_unseen_time(trace, static_cast<int>(rank),
                        definitions.property(lookup(definitions.process_properties, processes[rank].id),
                                             property::unseen_time));
  if (definitions.unknown > 0) all.unused["definitions of unknown kinds"] = definitions.unknown;

  adopt_sites(layout, outcomes, trace, catalogue);
  for_each_in_parallel(outcomes.size(), [&](size_t number) {
    Rank& rank = trace.ranks[number];
    link_threads(trace, static_cast<int>(number), rank, std::move(outcomes[number].links));
    if (!layout.is_own) assign_seats(trace, rank, outcomes[number].works);
  });
  link_devices(trace);
  describe_run(definitions, layout, outcomes.front(), trace);
  const uint64_t never_left = describe_ranks(definitions, layout, processes, outcomes, trace);
  trace.has_gaps = trace.has_gaps || layout.is_eztrace || all.was_paused || all.dangling > 0;
  warn_of_damage(definitions, all, trace.warnings);
  describe_endings(trace);
  if (never_left > 0)
    trace.warnings.push_back(
        fmt::format("the trace ends within {} never left",
                    counted(never_left, "region") + (never_left == 1 ? " that was" : " that were")));
  warn_of_omissions(layout, all, trace.warnings);
  link_ranks(trace, layout.is_eztrace ? allow_for_eztrace(trace) : std::vector<std::vector<Skipped>>());
  add_file_operation_rows(trace);
  return trace;
}

}  // namespace rankscope::otf2
