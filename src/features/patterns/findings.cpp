// Where an instance broke, and which ones a single MPI call could replace.
#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/describe.hpp"
#include "features/patterns/tables.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope::patterns {
namespace {

const Location& location_of(const Found& found, const Break& fault) {
  return found.location_of(fault.item.exists() ? fault.item : found.matches.instances[fault.instance].first);
}

std::string describe(const Found& found, const Break& fault) {
  const std::string place = describe_location(found.location_of(fault.item));
  const std::string where = place.empty() ? "" : " in " + place;
  if (fault.source < 0)
    return fmt::format("A collective{} is {}.", where,
                       fault.kind == Break::Kind::missing ? "missing" : "extra");
  if (fault.kind == Break::Kind::missing)
    return fmt::format("The message from rank {} to rank {} is missing (not sent, or not received){}.",
                       fault.source, fault.destination,
                       place.empty() ? "" : "; it is otherwise sent" + where);
  if (fault.kind == Break::Kind::extra)
    return fmt::format("Rank {} sends an extra message to rank {}{}.", fault.source, fault.destination,
                       where);
  return fmt::format("Rank {} sends to rank {} instead of rank {}{}.", fault.source, fault.destination,
                     fault.intended, where);
}

Finding describe(const Found& found, const std::vector<Break>& breaks, int64_t occurrence) {
  constexpr size_t most_named = 3;
  const Interval span = found.cost_of(breaks.front().instance).span;
  const Placed& placed = found.placed_of(breaks.front().instance);
  Finding finding{.kind = "broken_pattern",
                  .title = "Broken " + title_of(placed),
                  .message = fmt::format("Occurrence {} of {}, at {}, on {}.", show_count(occurrence),
                                         show_count(placed.count), show_seconds(seconds(span.begin)),
                                         show_ranks(sorted_ranks(placed))),
                  .start_s = seconds(span.begin),
                  .end_s = seconds(span.end)};
  std::set<int> ranks;
  size_t count = 0;
  for (const Break& fault : breaks) {
    if (++count <= most_named) finding.message += " " + describe(found, fault);
    ranks.insert({fault.source, fault.destination, fault.intended});
  }
  ranks.erase(-1);
  if (count > most_named) finding.message += fmt::format(" --table broken has {} more.", count - most_named);
  finding.ranks = ranks.empty() ? sorted_ranks(placed) : std::vector(ranks.begin(), ranks.end());
  set_place(finding, location_of(found, breaks.front()));
  finding.next = found.run.command_line(
      "events",
      fmt::format("--ranks {} --from {}ns --to {}ns", show_ranges(finding.ranks), span.begin, span.end + 1));
  return finding;
}

/// The first few from each line to each rank.
[[gnu::flatten]] Excerpt first_messages(const Trace& trace) {
  constexpr int most = 32;
  Excerpt excerpt(trace.ranks.size());
  for (auto kept = excerpt.begin(); const Rank& rank : trace.ranks) {
    std::map<std::tuple<SiteId, int, CommId>, int> counts;
    std::vector<SiteId> spent(rank.envelopes.size());  // a site from which the envelope has had its turn
    for (const Op& op : rank.ops) {
      const Envelope& sent = rank.envelope(op);
      if (sent.kind != OpKind::send || !sent.is_message() || !op.link.exists()) continue;
      const SiteId site = rank.calls[op.post].site;
      if (spent[op.envelope] == site || ++counts[{site, sent.peer, sent.communicator}] > most) {
        spent[op.envelope] = site;
        continue;
      }
      kept->push_back(op.id);
      excerpt[sent.peer].push_back(op.link);
    }
    ++kept;
  }
  for (std::vector<OpId>& ops : excerpt) std::ranges::sort(ops);
  return excerpt;
}

/// The whole instances of a pattern that begin at one place in the code.
struct HandWritten : InstanceRun {
  std::set<int> ranks;
  std::set<SiteId> sites;  ///< that send or receive them
};

/// A library that the user calls to send one message, such as mpi4py, leaves the pattern to the user.
bool lies_in_library(const Trace& trace, SiteId site) {
  const std::string entry = lower_case(entry_of(trace, site));
  if (entry.empty()) return short_site(trace.location_of(site).module).find(".so") != std::string::npos;
  return !entry.starts_with("mpi") && !entry.starts_with("libmpi") &&
         entry.find("boost::mpi") == std::string::npos;
}

/// The messages' contents are unknown, but their sizes rule out some calls. Empty if they rule out all.
std::string replacement(const Found& found, const HandWritten& sum) {
  const Placed& placed = found.placed_of(sum.first);
  const std::string& call = placed.pattern->replaces;
  if (!placed.pattern->is_builtin) return call;
  // Empty messages are signals, and only those from all to all make a barrier.
  if (sum.cost.bytes == 0) return call.starts_with("MPI_All") ? "MPI_Barrier" : "";
  const std::string for_pieces = call == "MPI_Bcast"       ? "MPI_Scatter"
                                 : call == "MPI_Reduce"    ? "MPI_Gather"
                                 : call == "MPI_Allreduce" ? "MPI_Allgather"
                                                           : call;
  // On a small grid, pieces of several sizes may as well be a halo.
  if (found.graph.sizes_of(placed.model).size() > 1) return placed.also.empty() ? for_pieces + "v" : "";
  return for_pieces == call ? call : fmt::format("{} (or {}, for separate pieces)", call, for_pieces);
}

Finding describe(const Found& found, const HandWritten& sum, Time total) {
  const Pattern& pattern = *found.placed_of(sum.first).pattern;
  const Location& location = found.location_of(found.matches.instances[sum.first].first);
  const std::string place = describe_location(location);
  const std::vector<int> ranks(sum.ranks.begin(), sum.ranks.end());
  Finding finding{
      .kind = "hand_written_collective",
      .title = "Hand-written collective",
      .message =
          fmt::format("{} make {} × {} out of single messages{}. One call of {} could replace each{}. Of "
                      "the time in MPI now, {} is waiting for late partners, which may remain.",
                      capitalised(show_ranks(ranks)), show_count(sum.count), pattern.title,
                      place.empty() ? "" : " in " + place, replacement(found, sum),
                      found.placed_of(sum.first).ranks.size() < found.run.trace.ranks.size()
                          ? ", on a communicator of its ranks"
                          : "",
                      show_seconds(seconds(sum.cost.waiting))),
      .seconds = seconds(sum.cost.in_mpi),
      .share = total > 0 ? std::optional(seconds(sum.cost.in_mpi) / seconds(total)) : std::nullopt,
      .ranks = ranks};
  set_place(finding, location);
  return finding;
}

}  // namespace

void add_breaks(const Found& found, Report& report) {
  constexpr size_t most_findings = 100;
  Table table{"broken",
              "Breaks",
              {{"pattern"},
               {"kind"},
               {"start_s", Unit::moment},
               {"source", Unit::number},
               {"destination", Unit::number},
               {"intended", Unit::number},
               {"occurrence", Unit::count},
               {"end_s", Unit::moment, 3},
               {"parameters", Unit::plain, 2},
               site_field,
               {"caller", Unit::function, 1}}};
  table.in_text = false;
  std::map<std::pair<Time, InstanceId>, std::vector<Break>> by_instance;
  for (const Break& fault : found.matches.breaks)
    if (found.is_selected(fault.instance))
      by_instance[{found.cost_of(fault.instance).span.begin, fault.instance}].push_back(fault);
  std::vector<int64_t> occurrences(by_instance.empty() ? 0 : found.matches.instances.size());
  for (const std::vector<InstanceId>& series : found.series)
    for (size_t at = 0; at < series.size() && !occurrences.empty(); ++at)
      occurrences[series[at]] = static_cast<int64_t>(at + 1);
  for (const auto& [key, breaks] : by_instance) {
    const auto [start, id] = key;
    for (const Break& fault : breaks)
      table.rows.push_back({found.placed_of(id).pattern->name, fault.name(), seconds(start),
                            peer_cell(fault.source), peer_cell(fault.destination), peer_cell(fault.intended),
                            occurrences[id], seconds(found.cost_of(id).span.end),
                            show_parameters(found.placed_of(id).parameters),
                            site_cell(location_of(found, fault)), caller_cell(location_of(found, fault))});
    if (report.findings.size() < most_findings)
      report.findings.push_back(describe(found, breaks, occurrences[id]));
  }
  report.tables.push_back(std::move(table));
}

bool may_have_collectives(const Trace& trace) {
  const Library library;
  SearchOptions options = whole_library(library);
  options.drops_fragments = false;  // an excerpt has ragged ends
  const Matches matches = search(EventGraph(trace, false, first_messages(trace)), options);
  return std::ranges::any_of(matches.placed, [](const Placed& one) {
    return one.count > 0 && !one.is_chance && !one.pattern->replaces.empty();
  });
}

std::vector<Finding> find_hand_written(const Found& found) {
  const Trace& trace = found.run.trace;
  std::map<std::pair<const Pattern*, const Location*>, HandWritten> sums;
  std::vector<HandWritten*> sum_of(found.matches.placed.size());
  for (const InstanceRun& run : found.runs) {
    const auto [index, broken, first] = found.matches.instances[run.first];
    const Placed& placed = found.matches.placed[index];
    if (placed.pattern->replaces.empty()) continue;
    HandWritten& sum =
        sums.try_emplace({placed.pattern, &found.location_of(first)}, HandWritten{{run.first}}).first->second;
    sum_of[index] = &sum;
    sum.count += run.count;
    sum.cost.add(run.cost);
    sum.ranks.insert(placed.ranks.begin(), placed.ranks.end());
  }
  std::vector<int64_t> used(trace.sites.size());
  std::map<const Pattern*, LineCounts> taken;  // by site
  for (int rank = 0; rank < std::ssize(trace.ranks) && !sums.empty(); ++rank)
    for (const OpId event : found.graph.events_of(rank)) {
      const SiteId site = trace.posting_call({rank, event}).site;
      const InstanceId owner = found.owner_of(rank, event);
      ++used[site];
      if (!owner.exists() || found.placed_of(owner).pattern->replaces.empty()) continue;
      ++taken[found.placed_of(owner).pattern][site];
      if (HandWritten* sum = sum_of[found.matches.instances[owner].placed]) sum->sites.insert(site);
    }
  std::vector<Finding> findings;
  for (const auto& [key, sum] : sums) {
    // No collective could replace lines that send or receive much else.
    const auto must_stay = [&, &own = taken[key.first]](SiteId site) {
      return 10 * own[site] < 9 * used[site] || lies_in_library(trace, site);
    };
    if (!replacement(found, sum).empty() &&
        (!key.first->is_builtin || std::ranges::none_of(sum.sites, must_stay)))
      findings.push_back(describe(found, sum, rank_time(trace, found.run.selection)));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

}  // namespace rankscope::patterns
