#include "trace/logs/left_out.hpp"

#include <numeric>

#include "base/text.hpp"

namespace rankscope {

void note_what_was_left_out(Trace& trace, const logs::Definitions& first) {
  std::vector<int> everyone(trace.ranks.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto note = [&](Unseen unseen) {
    trace.warnings.push_back(unseen.detail);
    trace.unseen.push_back(std::move(unseen));
  };
  std::vector<int> paused = everyone;
  std::erase_if(paused, [&](int rank) { return trace.ranks[rank].pauses.empty(); });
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
  trace.has_gaps = !paused.empty() || std::ranges::any_of(function_groups, lacks);
}

}  // namespace rankscope
