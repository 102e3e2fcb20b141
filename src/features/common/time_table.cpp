#include "features/common/time_table.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"

namespace rankscope {

Table time_table(const Run& run) {
  Table table{"time",
              "Where the time went, summed over ranks and threads",
              {{"category"},
               {"seconds", Unit::seconds},
               {"share", Unit::share},
               {"min_per_rank_s", Unit::seconds, 2},
               {"mean_per_rank_s", Unit::seconds, 3},
               {"max_per_rank_s", Unit::seconds, 1}}};
  table.in_text = false;
  const auto time = run.engine.get<TimeUse>(run.selection);
  std::vector<TimeByUse> ranks = time->ranks;
  std::erase_if(ranks, [](const TimeByUse& rank) { return rank.all() == 0; });
  for (size_t index = 0; index < use_names.size() && !ranks.empty(); ++index) {
    const auto use = static_cast<Spent>(index);
    const auto [least, most] =
        std::ranges::minmax(ranks, {}, [&](const TimeByUse& rank) { return rank[use]; });
    const double sum = seconds(time->total[use]);
    table.rows.push_back(time->knows(use) ? Row{use_names[index], sum, sum / seconds(time->total.all()),
                                                seconds(least[use]), sum / static_cast<double>(ranks.size()),
                                                seconds(most[use])}
                                          : Row{use_names[index], Cell(), Cell(), Cell(), Cell(), Cell()});
  }
  return table;
}

std::string describe_time(const Run& run) {
  const Trace& trace = run.trace;
  const bool is_gloo = std::ranges::count(trace.functions, Paradigm::mpi, &Function::paradigm) == 0 &&
                       trace.has_device_roles();
  const std::array<const char*, use_names.size()> words = {
      "computing",
      "in the kernel",
      "in file I/O",
      "asleep",
      "without a core",
      !trace.has_streams()     ? "waiting for each other"
      : trace.ranks.size() > 1 ? "waiting for a GPU or each other"
                               : "waiting for a GPU",
      is_gloo ? "otherwise in gloo" : "otherwise in MPI",
      "in the threads' runtime",
      "in the device's runtime",
      trace.has_states && !trace.has_constructs() ? "otherwise not computing" : "idle",
      "in ways that the trace does not show"};
  const auto time = run.engine.get<TimeUse>(run.selection);
  const bool has_partners =
      std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.ops.empty(); });
  std::vector<std::string> parts;
  for (size_t index = 0; index < words.size(); ++index) {
    const auto use = static_cast<Spent>(index);
    const double share = seconds(time->total[use]) / seconds(time->total.all());
    const bool is_always_given = use == Spent::computation ||
                                 (has_partners && !is_gloo && (use == Spent::waiting || use == Spent::mpi));
    if (!time->knows(use) || (share < 0.01 && !is_always_given)) continue;
    const bool is_bound = use == Spent::waiting && (trace.has_gaps || trace.hides_waits());
    parts.push_back(fmt::format("{}{}{} {}", is_bound ? "at least " : "", show_share(share),
                                parts.empty() ? " of their time" : "",
                                use == Spent::mpi && !has_partners ? "in MPI" : words[index]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace rankscope
