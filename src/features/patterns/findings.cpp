#include "features/patterns/findings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/describe.hpp"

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

Finding describe(const Found& found, const std::vector<Break>& breaks, int64_t occurrence) {
  constexpr size_t most_named = 3;
  const Interval span = found.costs.instances[breaks.front().instance].span;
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

/// The whole instances of a pattern that begin at one place in the code.
struct HandWritten {
  InstanceId first;
  int64_t count = 0;
  Cost cost;
  std::set<int> ranks;
  std::set<uint32_t> lines;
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
  const int64_t bytes = found.graph.envelope(found.graph.channel_of(first), first).bytes;
  const Cost& cost = found.costs.instances[id];
  if (cost.bytes != bytes * cost.messages) return other->second + "v";
  return other->second == call ? call : fmt::format("{} (or {}, for separate pieces)", call, other->second);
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
                      place.empty() ? "" : " in " + place, replacement(found, sum.first),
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
      by_instance[{found.costs.instances[fault.instance].span.begin, fault.instance}].push_back(fault);
  std::vector<int64_t> occurrences(by_instance.empty() ? 0 : found.matches.instances.size());
  for (const std::vector<InstanceId>& series : found.series)
    for (size_t at = 0; at < series.size() && !occurrences.empty(); ++at)
      occurrences[series[at]] = static_cast<int64_t>(at + 1);
  for (const auto& [key, breaks] : by_instance) {
    const auto [start, id] = key;
    for (const Break& fault : breaks)
      table.rows.push_back({found.placed_of(id).pattern->name, fault.name(), seconds(start),
                            peer_cell(fault.source), peer_cell(fault.destination), peer_cell(fault.intended),
                            occurrences[id], seconds(found.costs.instances[id].span.end),
                            show_parameters(found.placed_of(id).parameters),
                            site_cell(location_of(found, fault)), caller_cell(location_of(found, fault))});
    if (report.findings.size() < most_findings)
      report.findings.push_back(describe(found, breaks, occurrences[id]));
  }
  report.tables.push_back(std::move(table));
}

std::vector<Finding> find_hand_written(const Found& found) {
  std::map<std::pair<const Pattern*, const Location*>, HandWritten> sums;
  std::map<const Pattern*, LineCounts> taken;
  for (size_t index = 0; index < found.series.size(); ++index) {
    const Placed& placed = found.matches.placed[index];
    if (placed.count == 0 || placed.pattern->replaces.empty()) continue;
    HandWritten& sum = sums[{placed.pattern,
                             &found.location_of(found.matches.instances[found.series[index].front()].first)}];
    const int64_t count_before = sum.count;
    for (const InstanceId id : found.series[index]) {
      if (!found.is_whole_and_selected(id)) continue;
      if (sum.count++ == 0) sum.first = id;
      sum.cost.add(found.costs.instances[id]);
    }
    if (sum.count > count_before) sum.ranks.insert(placed.ranks.begin(), placed.ranks.end());
    for (const auto& [line, each] : placed.lines) {
      taken[placed.pattern][line] += each * placed.count;
      sum.lines.insert(line);
    }
  }
  if (sums.empty()) return {};
  std::vector<int64_t> sent(found.graph.sites.size());
  for (const Item& item : found.graph.items) ++sent[item.line];
  const Time total = rank_time(found.run.trace, found.run.selection);
  std::vector<Finding> findings;
  for (const auto& [key, sum] : sums) {
    // Irregular traffic holds small trees by chance, but no collective could replace lines that send much
    // else.
    const auto sends_else = [&, &own = taken[key.first]](uint32_t line) {
      return 10 * own[line] < 9 * sent[line];
    };
    if (sum.count > 0 && (!key.first->is_builtin || std::ranges::none_of(sum.lines, sends_else)))
      findings.push_back(describe(found, sum, total));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

}  // namespace rankscope::patterns
