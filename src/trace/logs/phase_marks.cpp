#include "trace/logs/phase_marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace rankscope {
namespace {

void add_pauses(Rank& rank, const logs::Definitions& process, const TickScale& scale) {
  bool is_paused = false;
  for (const auto& [pauses, ticks] : process.pauses) {
    if (pauses == std::exchange(is_paused, pauses)) continue;
    const Time earliest = rank.pauses.empty() ? INT64_MIN
                          : pauses            ? rank.pauses.back().end
                                              : rank.pauses.back().begin;
    const Time time = std::max(scale.time(ticks), earliest);
    if (pauses)
      rank.pauses.push_back({time, std::max(time, rank.last_seen)});
    else
      rank.pauses.back().end = time;
  }
}

}  // namespace

std::string add_phases(Catalogue& catalogue, Rank& rank, const logs::Definitions& process,
                       const ProcessNames& names, const std::vector<PhaseMark>& marks) {
  add_pauses(rank, process, names.scale);
  constexpr size_t deepest = 64;
  std::string warning;
  const auto warn = [&](const PhaseMark& mark, std::string_view problem) {
    if (warning.empty())
      warning = fmt::format("on rank {}, phase '{}' {}", names.rank, process.names[mark.name], problem);
  };
  std::map<uint32_t, std::vector<std::pair<uint64_t, size_t>>> open_by_thread;  // name and visit
  for (const PhaseMark& mark : marks) {
    if (mark.name >= process.names.size()) continue;
    auto& open = open_by_thread[mark.thread];
    if (mark.begins && open.size() == deepest) {
      warn(mark, fmt::format("nests more than {} deep and is left out; is an end missing?", deepest));
    } else if (mark.begins) {
      const PhaseId parent = open.empty() ? PhaseId() : rank.phases[open.back().second].phase;
      open.emplace_back(mark.name, rank.phases.size());
      rank.phases.push_back({{mark.time, std::max(mark.time, rank.last_seen)},
                             catalogue.phase(parent, process.names[mark.name]),
                             mark.thread});
    } else {
      const auto ended = std::find_if(open.rbegin(), open.rend(),
                                      [&](const auto& visit) { return visit.first == mark.name; });
      if (ended == open.rend())
        warn(mark, "ends without having begun");
      else if (ended != open.rbegin())
        warn(mark, "ends before a phase within it, which is ended too");
      for (auto count = ended == open.rend() ? 0 : ended - open.rbegin() + 1; count > 0;
           --count, open.pop_back())
        rank.phases[open.back().second].interval.end = mark.time;
    }
  }
  std::ranges::stable_sort(rank.phases, {}, [](const PhaseVisit& visit) { return visit.interval.begin; });
  return warning;
}

}  // namespace rankscope
