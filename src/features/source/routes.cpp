// A source file, with the calls, waits and samples on each of its lines.
#include <map>

#include "base/error.hpp"
#include "base/fortran_statements.hpp"
#include "engine/by_rank.hpp"
#include "engine/time/samples.hpp"
#include "features/common/route.hpp"
#include "features/source/feature.hpp"

namespace rankscope::server {
namespace {

struct LineCost {
  uint64_t calls = 0;
  Time mpi = 0, waited = 0, sampled = 0;
};

using LineCosts = std::map<uint32_t, LineCost>;

LineCosts costs_in_file(const OpenTrace& open, int file, const std::vector<LineRange>& continued,
                        const Selection& selection, int number) {
  const Trace& trace = open.trace;
  const Rank& rank = trace.ranks[number];
  LineCosts lines;
  const auto line_of = [&](LocationId place) {
    const uint32_t line = trace.locations[place].line;
    return open.files.of_location[place] == file ? &lines[whole_statements(continued, {line, line}).first]
                                                 : nullptr;
  };
  for (const Call& call : rank.calls) {
    if (LineCost* line =
            selection.touches(number, call) ? line_of(trace.sites[call.site].location) : nullptr) {
      line->calls += rank.count_of(call);
      if (trace.is_mpi_call(call))
        line->mpi += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
    }
  }
  for (const Wait& wait : open.scene.waits_from(number, CallId(0)))
    if (const Time lost = time_lost(rank, number, wait, selection);
        lost > 0 && wait.kind != WaitKind::wait_for_work)
      if (LineCost* line = line_of(trace.sites[rank.calls[wait.call].site].location)) line->waited += lost;
  for (const Sample& sample : rank.samples)
    if (selection.contains(number, sample.time))
      if (LineCost* line = line_of(trace.frames[own_frame(trace, sample.frame)].location))
        line->sampled += trace.sample_period;
  return lines;
}

}  // namespace

std::string answer_source(const Query& query) {
  const OpenTrace& open = query.open();
  const int file = query.file();
  const Selection selection = query.selection();
  Object answer;
  std::vector<LineRange> continued;
  try {
    const std::string text = query.read_source(open.files.paths[file]);
    continued = continued_statements(open.files.paths[file], text);
    answer.add("text", text);
  } catch (const Error& problem) {
    answer.add("text", Cell()).add("problem", problem.what());
  }
  LineCosts all;
  for (const LineCosts& rank : map_ranks(open.trace, selection, [&](int number, const Rank&) {
         return costs_in_file(open, file, continued, selection, number);
       })) {
    for (const auto& [line, cost] : rank) {
      LineCost& sum = all[line];
      sum = {sum.calls + cost.calls, sum.mpi + cost.mpi, sum.waited + cost.waited,
             sum.sampled + cost.sampled};
    }
  }
  Columns lines({"line", "calls", "mpi_s", "wait_s", "sampled_s"});
  for (const auto& [line, cost] : all)
    lines.add({line, cost.calls, seconds(cost.mpi), seconds(cost.waited), seconds(cost.sampled)});
  Columns statements({"first", "last"});
  for (const auto& [first, last] : continued) statements.add({first, last});
  answer.add("path", open.files.paths[file].string())
      .add_object("lines", lines.object())
      .add_object("continued", statements.object());
  return answer.text();
}

}  // namespace rankscope::server
