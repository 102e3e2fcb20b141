#include "trace/logs/left_out.hpp"

#include <numeric>

#include "base/text.hpp"

namespace rankscope {
namespace {

/// What was done there may have been a wait, or the other end of a recorded message.
void note_gap(Trace& trace, Unseen unseen) {
  if (unseen.ranks.empty()) return;
  unseen.hides_waits = trace.has_gaps = true;
  trace.warnings.push_back(unseen.detail);
  trace.unseen.push_back(std::move(unseen));
}

/// The ranks that have some of these names, and all the names in words.
std::pair<std::vector<int>, std::string> gather_names(const logs::Job& job,
                                                      std::vector<std::string> logs::Mpi::* field) {
  std::vector<int> ranks;
  std::set<std::string> names;
  for (const auto& [rank, process] : job.ranks) {
    for (const std::string& name : process.definitions.mpi.*field) names.insert(valid_utf8(name));
    if (!(process.definitions.mpi.*field).empty()) ranks.push_back(rank);
  }
  return {ranks, show_list({names.begin(), names.end()})};
}

std::vector<int> ranks_with_outsiders(const Trace& trace) {
  std::vector<bool> has_outsider;
  has_outsider.reserve(trace.groups.size());
  for (const std::vector<int>& group : trace.groups)
    has_outsider.push_back(std::ranges::count(group, outside_job) > 0);
  std::set<int> ranks;
  for (const Communicator& communicator : trace.communicators)
    if (has_outsider[communicator.group] || has_outsider[communicator.other_group])
      for (const uint32_t group : {communicator.group, communicator.other_group})
        ranks.insert(trace.groups[group].begin(), trace.groups[group].end());
  ranks.erase(outside_job);
  return {ranks.begin(), ranks.end()};
}

}  // namespace

void note_unrecorded_mpi(Trace& trace, const logs::Job& job) {
  const auto [callers, functions] = gather_names(job, &logs::Mpi::unknown_functions);
  note_gap(trace, {"unknown_functions", callers,
                   fmt::format("rankscope does not know {}, so it has the time of such calls, but not their "
                               "messages or waits",
                               functions)});
  const auto [hosts, plug_ins] = gather_names(job, &logs::Mpi::escaped_plug_ins);
  note_gap(trace,
           {.kind = "plug_ins",
            .ranks = hosts,
            .detail = fmt::format("MPI calls from {} may be missing, since RTLD_DEEPBIND led them round "
                                  "the recorder until the next dlsym",
                                  plug_ins),
            .hides_time = true});
  note_gap(trace,
           {"other_jobs", ranks_with_outsiders(trace),
            "a communicator has members in another MPI job, which is not in this trace or cannot be told "
            "from others, so messages and waits between the two are not matched"});
}

void note_what_was_left_out(Trace& trace, const logs::Job& job) {
  const logs::Definitions& first = job.ranks.begin()->second.definitions;
  std::vector<int> everyone(trace.ranks.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto note = [&](Unseen unseen) {
    trace.warnings.push_back(unseen.detail);
    trace.unseen.push_back(std::move(unseen));
  };
  std::vector<int> paused = everyone;
  std::erase_if(paused, [&](int rank) {
    return trace.ranks[rank].pauses.empty() || !job.ranks.contains(rank) ||
           job.ranks.at(rank).definitions.pauses.empty();
  });
  if (!paused.empty())
    note({"pauses", paused,
          "the recording was paused at times; those are left out, and messages that cross into them are "
          "unmatched"});

  const auto chosen = split(first.limits.groups, ',');
  const auto lacks = [&](const FunctionGroup& group) {
    return !first.limits.groups.empty() && std::ranges::count(chosen, group.name) == 0;
  };
  if (std::ranges::any_of(function_groups, lacks))
    note({.kind = "calls",
          .ranks = everyone,
          .detail = fmt::format("only these groups of calls were recorded: {}; time in the others cannot be "
                                "told from computation",
                                first.limits.groups),
          .hides_waits = true,
          .hides_time = true});
  else if (first.limits.lacks_io)
    trace.unseen.push_back(
        {unseen_io, everyone,
         "calls on files were not recorded, so their time counts as the kernel's or as sleep"});
  trace.has_gaps = trace.has_gaps || !paused.empty() || std::ranges::any_of(function_groups, lacks);
}

}  // namespace rankscope
