#include "features/patterns/findings.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/describe.hpp"

namespace rankscope::patterns {
namespace {

/// An instance with breaks, and its place in its series.
struct Occurrence {
  InstanceId instance;
  int64_t number = 0;
  int64_t of = 0;
  std::vector<Break> breaks;
};

std::vector<Occurrence> occurrences_with_breaks(const Found& found, const std::vector<Series>& all) {
  std::map<uint32_t, std::vector<Break>> breaks;
  for (const Break& fault : found.matches.breaks)
    if (found.is_selected(fault.instance)) breaks[fault.instance].push_back(fault);
  std::vector<Occurrence> occurrences;
  for (const Series& series : all)
    for (int64_t at = 0; at < std::ssize(series); ++at)
      if (const auto entry = breaks.find(series[at]); entry != breaks.end())
        occurrences.push_back({series[at], at + 1, std::ssize(series), std::move(entry->second)});
  std::ranges::stable_sort(occurrences, {}, [&](const Occurrence& occurrence) {
    return found.costs.instances[occurrence.instance].span.begin;
  });
  return occurrences;
}

const Location& location_of(const Found& found, const Break& fault) {
  return found.location_of(fault.item.exists() ? fault.item : found.matches.instances[fault.instance].first);
}

std::string describe(const Found& found, const Break& fault) {
  const std::string place = describe_location(found.location_of(fault.item));
  const std::string where = place.empty() ? "" : " in " + place;
  if (fault.source < 0)
    return fmt::format("A collective{} is {}.", where,
                       fault.kind == Break::Kind::missing ? "missing" : "extra");
  switch (fault.kind) {
    case Break::Kind::missing:
      return fmt::format("The message from rank {} to rank {} is missing (not sent, or not received){}.",
                         fault.source, fault.destination,
                         place.empty() ? "" : "; it is otherwise sent" + where);
    case Break::Kind::extra:
      return fmt::format("Rank {} sends an extra message to rank {}{}.", fault.source, fault.destination,
                         where);
    default:
      return fmt::format("Rank {} sends to rank {} instead of rank {}{}.", fault.source, fault.destination,
                         fault.intended, where);
  }
}

Finding describe(const Found& found, const Occurrence& occurrence) {
  constexpr size_t most_named = 3;
  const Interval span = found.costs.instances[occurrence.instance].span;
  const Placed& placed = found.placed_of(occurrence.instance);
  Finding finding{.kind = "broken_pattern",
                  .title = "Broken " + title_of(placed),
                  .message = fmt::format(
                      "{} {} of {}, at {}, on {}.",
                      found.matches.instances[occurrence.instance].broken ? "Occurrence" : "After occurrence",
                      show_count(occurrence.number), show_count(occurrence.of),
                      show_seconds(seconds(span.begin)), show_ranks(sorted_ranks(placed))),
                  .start_s = seconds(span.begin),
                  .end_s = seconds(span.end)};
  std::set<int> ranks;
  size_t count = 0;
  for (const Break& fault : occurrence.breaks) {
    if (++count <= most_named) finding.message += " " + describe(found, fault);
    for (const int rank : {fault.source, fault.destination, fault.intended})
      if (rank >= 0) ranks.insert(rank);
  }
  if (count > most_named) finding.message += fmt::format(" --table broken has {} more.", count - most_named);
  finding.ranks = ranks.empty() ? sorted_ranks(placed) : std::vector(ranks.begin(), ranks.end());
  set_place(finding, location_of(found, occurrence.breaks.front()));
  if (found.matches.instances[occurrence.instance].broken)
    finding.next =
        found.run.command_line("events", fmt::format("--ranks {} --from {}ns --to {}ns",
                                                     show_ranges(finding.ranks), span.begin, span.end + 1));
  return finding;
}

struct HandWritten {
  InstanceId first;
  int64_t count = 0;
  Time in_mpi = 0, waiting = 0;
  std::set<uint32_t> placed;
};

/// The messages' contents are unknown, but sizes that differ rule out the calls that move one buffer.
std::string replacement(const Found& found, InstanceId id) {
  const std::string& call = found.placed_of(id).pattern->replaces;
  const std::map<std::string, std::string> piecewise = {{"MPI_Bcast", "MPI_Scatter"},
                                                        {"MPI_Reduce", "MPI_Gather"},
                                                        {"MPI_Allreduce", "MPI_Allgather"},
                                                        {"MPI_Alltoall", "MPI_Alltoall"}};
  const auto other = piecewise.find(call);
  if (other == piecewise.end() || !found.placed_of(id).pattern->is_builtin) return call;
  const ItemId first = found.matches.instances[id].first;
  const int64_t bytes = found.graph.envelope(found.graph.channel_of(first), found.graph.items[first]).bytes;
  const Cost& cost = found.costs.instances[id];
  if (cost.bytes != bytes * cost.messages) return other->second + "v";
  return other->second == call ? call : fmt::format("{} (or {}, for separate pieces)", call, other->second);
}

/// The patterns, each with a line that begins it, that a collective could not replace, since one of the lines
/// that they use sends much else. Irregular traffic holds small trees by chance.
std::set<std::pair<const Pattern*, const Location*>> find_irreplaceable(const Found& found) {
  std::vector<int64_t> totals(found.run.trace.sites.size());
  std::map<std::pair<const Pattern*, uint32_t>, int64_t> shares;
  std::map<std::pair<const Pattern*, const Location*>, std::set<uint32_t>> lines;
  for (size_t item = 0; item < found.graph.items.size(); ++item) {
    const SiteId line = found.graph.items[item].site;
    ++totals[line];
    const InstanceId owner = found.matches.owners[item];
    if (!owner.exists() || found.placed_of(owner).pattern->replaces.empty()) continue;
    const Pattern* pattern = found.placed_of(owner).pattern;
    ++shares[{pattern, line}];
    lines[{pattern, &found.location_of(found.matches.instances[owner].first)}].insert(line);
  }
  std::set<std::pair<const Pattern*, const Location*>> irreplaceable;
  for (const auto& [key, used] : lines)
    for (const uint32_t line : used)
      if (key.first->is_builtin && 10 * shares[{key.first, line}] < 9 * totals[line])
        irreplaceable.insert(key);
  return irreplaceable;
}

Finding describe(const Found& found, const HandWritten& sum, Time total) {
  const Pattern& pattern = *found.placed_of(sum.first).pattern;
  const Location& location = found.location_of(found.matches.instances[sum.first].first);
  const std::string place = describe_location(location);
  std::set<int> all;
  for (const uint32_t placed : sum.placed)
    all.insert(found.matches.placed[placed].ranks.begin(), found.matches.placed[placed].ranks.end());
  const std::vector<int> ranks(all.begin(), all.end());
  Finding finding{.kind = "hand_written_collective",
                  .title = "Hand-written collective",
                  .message = fmt::format(
                      "{} make {} × {} out of single messages{}. One call of {} could replace each{}. Of "
                      "the time in MPI now, {} is waiting for late partners, which may remain.",
                      capitalised(show_ranks(ranks)), show_count(sum.count), pattern.title,
                      place.empty() ? "" : " in " + place, replacement(found, sum.first),
                      found.placed_of(sum.first).ranks.size() < found.run.trace.ranks.size()
                          ? ", on a communicator of its ranks"
                          : "",
                      show_seconds(seconds(sum.waiting))),
                  .seconds = seconds(sum.in_mpi),
                  .share = total > 0 ? std::optional(seconds(sum.in_mpi) / seconds(total)) : std::nullopt,
                  .ranks = ranks};
  set_place(finding, location);
  return finding;
}

}  // namespace

void add_breaks(const Found& found, const std::vector<Series>& all, Report& report) {
  constexpr size_t most_findings = 100;
  constexpr std::array kinds = {"missing", "extra", "misdirected"};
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
  for (const Occurrence& occurrence : occurrences_with_breaks(found, all)) {
    const Placed& placed = found.placed_of(occurrence.instance);
    const Interval span = found.costs.instances[occurrence.instance].span;
    for (const Break& fault : occurrence.breaks)
      table.rows.push_back({placed.pattern->name, kinds[static_cast<size_t>(fault.kind)], seconds(span.begin),
                            peer_cell(fault.source), peer_cell(fault.destination), peer_cell(fault.intended),
                            occurrence.number, seconds(span.end), show_parameters(placed.parameters),
                            site_cell(location_of(found, fault)), caller_cell(location_of(found, fault))});
    if (report.findings.size() < most_findings) report.findings.push_back(describe(found, occurrence));
  }
  report.tables.push_back(std::move(table));
}

std::vector<Finding> find_hand_written(const Found& found) {
  std::map<std::pair<const Pattern*, const Location*>, HandWritten> sums;
  for (InstanceId id(0); id < found.matches.instances.size(); ++id) {
    const Pattern* pattern = found.placed_of(id).pattern;
    if (pattern->replaces.empty() || !found.is_whole_and_selected(id)) continue;
    HandWritten& sum = sums[{pattern, &found.location_of(found.matches.instances[id].first)}];
    if (sum.count++ == 0) sum.first = id;
    sum.in_mpi += found.costs.instances[id].in_mpi;
    sum.waiting += found.costs.instances[id].waiting;
    sum.placed.insert(found.matches.instances[id].placed);
  }
  if (sums.empty()) return {};
  const Time total = rank_time(found.run.trace, found.run.selection);
  std::vector<Finding> findings;
  findings.reserve(sums.size());
  const auto irreplaceable = find_irreplaceable(found);
  for (const auto& [place, sum] : sums)
    if (!irreplaceable.contains(place)) findings.push_back(describe(found, sum, total));
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

}  // namespace rankscope::patterns
