#include <map>

#include "engine/by_rank.hpp"
#include "features/common/describe.hpp"
#include "features/info/feature.hpp"

namespace rankscope {
namespace {

struct Counts {
  uint64_t calls = 0;
  uint64_t messages = 0;
  uint64_t unmatched = 0;
};

Counts count(const Run& run, int number, const Rank& rank) {
  Counts counts;
  for (const Call& call : rank.calls)
    if (run.trace.is_mpi_call(call) && run.selection.touches(number, call))
      counts.calls += rank.count_of(call);
  for (const Op& op : rank.ops) {
    const Envelope& envelope = rank.envelope(op);
    if (!envelope.is_message() || !run.selection.contains(number, rank.calls[op.post].enter)) continue;
    if (!op.link.exists())
      ++counts.unmatched;
    else if (envelope.kind == OpKind::send || !run.selection.has_rank(envelope.peer))
      ++counts.messages;
  }
  return counts;
}

const char* name_of(Ending ending) {
  constexpr std::array names = {"finished", "exited", "crashed", "killed", "running", "cut_off", "missing"};
  return names.at(static_cast<size_t>(ending));
}

Table summary_table(const Run& run, const std::vector<Counts>& by_rank) {
  Counts total;
  for (const Counts& counts : by_rank)
    total = {total.calls + counts.calls, total.messages + counts.messages,
             total.unmatched + counts.unmatched};
  uint64_t threads = 0;
  uint64_t lost = 0;
  for (const int rank : run.selection.ranks()) {
    threads += run.trace.ranks[rank].threads.size();
    lost += run.trace.ranks[rank].lost_calls;
  }
  const Clocks& clocks = run.trace.clocks;
  const Time duration = run.selection.window().within({0, run.trace.duration}).length();
  return {.name = "summary",
          .title = "Summary",
          .fields = {{"ranks", Unit::count},
                     {"threads", Unit::count},
                     {"calls", Unit::count},
                     {"messages", Unit::count},
                     {"unmatched", Unit::count},
                     {"duration_s", Unit::seconds},
                     {"complete"},
                     {"lost_events", Unit::count},
                     {"clock_error_s", Unit::seconds}},
          .rows = {{by_rank.size(), threads, total.calls, total.messages, total.unmatched, seconds(duration),
                    run.trace.complete, lost, clocks.bounded ? Cell(seconds(clocks.error)) : Cell()}},
          .is_record = true};
}

Table run_table(const Trace& trace) {
  Table table{
      .name = "run", .title = "Run", .fields = {{"format"}}, .rows = {{trace.format}}, .is_record = true};
  for (const auto& [name, value] : trace.properties) {
    if (name == "probes") continue;  // a whole file, which the command of that name shows
    table.fields.push_back({name});
    table.rows[0].push_back(text_or_null(value));
  }
  return table;
}

Table clocks_table(const Clocks& clocks) {
  return {.name = "clocks",
          .title = clocks.bounded ? "Clocks" : "Clocks (some hosts exchanged too little to bound the error)",
          .fields = {{"clocks", Unit::count},
                     {"largest_offset_s", Unit::seconds},
                     {"largest_drift_ppm"},
                     {"remaining_error_s", Unit::seconds},
                     {"repaired_calls", Unit::count}},
          .rows = {{clocks.count, seconds(clocks.largest_offset), clocks.largest_drift * 1e6,
                    clocks.bounded ? Cell(seconds(clocks.error)) : Cell(), clocks.repaired}},
          .is_record = true,
          .in_text = clocks.count > 1};
}

Table ranks_table(const Run& run, const std::vector<Counts>& by_rank) {
  Table table{"ranks",
              "Ranks",
              {{"rank", Unit::number},
               {"host"},
               {"pid", Unit::number, 1},
               {"threads", Unit::count},
               {"calls", Unit::count},
               {"ending"},
               {"cpus", Unit::plain, 1},
               {"samples", Unit::count, 2}}};
  for (size_t i = 0; i < by_rank.size(); ++i) {
    const Rank& rank = run.trace.ranks[run.selection.ranks()[i]];
    table.rows.push_back({run.selection.ranks()[i], text_or_null(rank.host),
                          rank.pid != 0 ? Cell(rank.pid) : Cell(), rank.threads.size(), by_rank[i].calls,
                          name_of(rank.ending), rank.cpus.empty() ? Cell() : Cell(rank.cpus),
                          rank.samples.size()});
  }
  return table;
}

Table threads_table(const Run& run) {
  Table table{.name = "threads",
              .title = "Threads",
              .fields = {{"rank", Unit::number},
                         {"thread", Unit::number},
                         {"name"},
                         {"kind"},
                         {"events", Unit::count}},
              .in_text = false};
  for (const int number : run.selection.ranks()) {
    const Rank& rank = run.trace.ranks[number];
    for (size_t index = 0; index < rank.threads.size(); ++index) {
      const Thread& thread = rank.threads[index];
      const auto events = std::ranges::count_if(
          rank.calls_of(thread), [&](const Call& call) { return run.selection.touches(number, call); });
      table.rows.push_back(
          {number, index, text_or_null(thread.name), thread.is_device ? "gpu" : "cpu", events});
      table.in_text = table.in_text || (index > 0 && !thread.name.empty());
    }
  }
  return table;
}

Table files_table(const Run& run) {
  std::map<std::string_view, std::array<int64_t, 3>> by_path;
  for (const int number : run.trace.files.empty() ? std::vector<int>() : run.selection.ranks()) {
    const Rank& rank = run.trace.ranks[number];
    for (const Op& op : rank.ops) {
      const Envelope& envelope = rank.envelope(op);
      if (envelope.kind != OpKind::file_access || envelope.tag <= 0 ||
          !run.selection.contains(number, rank.calls[op.post].enter))
        continue;
      auto& [accesses, read, written] = by_path[run.trace.files[envelope.tag - 1]];
      ++accesses;
      read += envelope.received;
      written += envelope.bytes;
    }
  }
  Table table{.name = "files",
              .title = "Files",
              .fields = {{"path"},
                         {"accesses", Unit::count},
                         {"bytes_read", Unit::bytes},
                         {"bytes_written", Unit::bytes}},
              .when_empty = ""};
  for (const auto& [path, sums] : by_path)
    table.rows.push_back({std::string(path), sums[0], sums[1], sums[2]});
  return table;
}

Table communicators_table(const Trace& trace) {
  const auto stream = [&trace](const RowVisitor& visit) {
    const auto members = [&](uint32_t group) {
      std::vector<int> ranks = trace.groups[group];
      std::erase(ranks, outside_job);
      return Cell(ranks);
    };
    for (size_t id = 0; id < trace.communicators.size(); ++id) {
      const Communicator& c = trace.communicators[id];
      if (!visit({id, trace.groups[c.group].size(), members(c.group),
                  c.is_inter() ? members(c.other_group) : Cell(), text_or_null(c.created_by),
                  text_or_null(c.name)}))
        return;
    }
  };
  return {.name = "communicators",
          .title = "Communicators",
          .fields = {{"communicator", Unit::number},
                     {"size", Unit::count},
                     {"ranks"},
                     {"remote_ranks"},
                     {"created_by"},
                     {"name"}},
          .stream = stream,
          .streamed_rows = trace.communicators.size(),
          .in_text = false};
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto by_rank = map_ranks(run.trace, run.selection,
                                 [&](int number, const Rank& rank) { return count(run, number, rank); });
  Report report{.tables = {summary_table(run, by_rank), run_table(run.trace), clocks_table(run.trace.clocks),
                           ranks_table(run, by_rank), threads_table(run), files_table(run),
                           communicators_table(run.trace), unseen_table(run.trace)}};
  for (const Feature& feature : all_features())
    if (feature.mention != nullptr) feature.mention(run, Summary::info, report.summary);
  return report;
}

}  // namespace

Command info_command() { return {"info", "What the trace holds, and whether it is whole", analyse}; }

}  // namespace rankscope
