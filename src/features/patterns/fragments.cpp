// A name is a claim, and stays only if it describes what its lines do more briefly than their messages would.
#include <atomic>
#include <cmath>

#include "base/parallel.hpp"
#include "features/patterns/joining.hpp"

namespace rankscope::patterns {
namespace {

struct Use {
  double events = 0, instances = 0;
  InstanceId last;
};

/// For each site at which one rank sends or receives, by `Placed`; `Claims::gone` has what is unexplained.
using SiteUses = boost::container::flat_map<SiteId, boost::container::flat_map<uint32_t, Use>>;

/// Also notes which instances are interleaved with other messages from their own lines.
SiteUses survey(const Claims& claims, int rank, std::vector<std::atomic<bool>>& is_interleaved) {
  const Trace& trace = claims.graph.trace;
  const auto placed_of = [&](InstanceId id) {
    return id.exists() ? claims.instances[id].placed : Claims::gone;
  };
  // Rings may go both ways at once, but pairs make up any exchange.
  const auto are_alike = [&](uint32_t one, uint32_t other) {
    return one == other || (other != Claims::gone && claims.placed[one].ranks.size() > 2 &&
                            claims.placed[one].pattern == claims.placed[other].pattern);
  };
  SiteUses uses;
  std::array<std::pair<InstanceId, size_t>, 256> begun;  // recent instances and their first steps
  boost::container::flat_map<uint32_t, std::pair<InstanceId, size_t>> latest;  // by line
  for (size_t step = 0; const OpId event : claims.graph.events_of(rank)) {
    const ItemId item = claims.graph.item_of(rank, event);
    if (!item.exists()) continue;
    const InstanceId id = claims.owners[item];
    Use& use = uses[trace.stageless(trace.posting_call({rank, event}).site)][placed_of(id)];
    use = {use.events + 1, use.instances + (use.last != id ? 1 : 0), id};
    const auto [other, other_step] = std::exchange(latest[claims.line_of(item)], {id, ++step});
    auto& start = begun[id % begun.size()];
    if (start.first != id) start = {id, step};
    if (!id.exists() || other_step < start.second || are_alike(placed_of(id), placed_of(other))) continue;
    is_interleaved[id] = true;
    if (other.exists()) is_interleaved[other] = true;
  }
  return uses;
}

/// The bits that each `Placed` saves: one for each send and receive, less what each rank needs to point out
/// an instance's sends and its receives among the unexplained. One that has its sites to itself needs no
/// proof.
std::vector<double> count_savings(const Claims& claims, const std::vector<SiteUses>& ranks,
                                  const std::set<uint32_t>& dropped) {
  const auto pattern_of = [&](uint32_t index) {
    return index == Claims::gone || dropped.contains(index) ? nullptr : claims.placed[index].pattern;
  };
  std::vector<double> saved(claims.placed.size());
  std::vector<bool> shares_a_site(saved.size());
  for (const SiteUses& sites : ranks) {
    std::map<uint32_t, std::array<double, 3>> odds;  // sites, like instances, unexplained events
    for (const auto& [site, uses] : sites) {
      std::map<const Pattern*, double> counts{{nullptr, 0}};
      for (const auto& [index, use] : uses)
        counts[pattern_of(index)] += pattern_of(index) ? use.instances : use.events;
      for (const auto& [index, use] : uses) {
        if (pattern_of(index) == nullptr) continue;
        saved[index] += use.events;
        const auto [places, alike, unexplained] = odds[index];
        odds[index] = {places + 1, alike + counts[pattern_of(index)], unexplained + counts[nullptr]};
        if (counts[nullptr] > 0 || counts.size() > 2) shares_a_site[index] = true;
      }
    }
    for (const auto& [index, sums] : odds)
      saved[index] -= std::min(sums[0], 2.0) * claims.placed[index].count * std::log2(1 + sums[2] / sums[1]);
  }
  for (size_t index = 0; index < saved.size(); ++index)
    if (!shares_a_site[index]) saved[index] = INFINITY;
  return saved;
}

}  // namespace

void drop_fragments(Claims& claims, size_t chosen) {
  bool is_in_doubt = claims.has_free_messages();
  for (LineCounts users; const Placed& placed : claims.placed)
    for (const auto& [line, each] : placed.lines) is_in_doubt |= placed.count > 0 && ++users[line] > 1;
  if (!is_in_doubt) return;
  std::vector<std::atomic<bool>> is_interleaved(claims.instances.size());
  const auto uses = map_in_parallel(claims.graph.trace.ranks.size(),
                                    [&](int rank) { return survey(claims, rank, is_interleaved); });
  std::vector<int64_t> pieces(claims.placed.size());
  for (InstanceId id(0); id < is_interleaved.size(); ++id)
    if (is_interleaved[id]) ++pieces[claims.instances[id].placed];
  std::set<uint32_t> dropped;  // which is then unexplained, and costs the others
  for (size_t known = SIZE_MAX; std::exchange(known, dropped.size()) != dropped.size();) {
    const std::vector<double> saved = count_savings(claims, uses, dropped);
    for (size_t index = chosen; index < saved.size(); ++index)
      if (const Placed& placed = claims.placed[index];
          count_lines(claims.graph, placed.lines) > 0 &&
          (2 * pieces[index] > placed.count || saved[index] < 2.0 * (placed.count + placed.ranks.size())))
        dropped.insert(index);
  }
  claims.give_up(dropped, InstanceId(0), claims.all_channels);
}

}  // namespace rankscope::patterns
