#include <fmt/core.h>

#include <bit>
#include <map>

#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/chosen_operations.hpp"
#include "features/common/describe.hpp"
#include "features/messages/feature.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {
namespace {

struct Volume {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t received = 0;

  void add(const Volume& other) {
    *this = {count + other.count, bytes + other.bytes, received + other.received};
  }
};

using CollectiveKey = std::tuple<uint32_t, uint32_t, int32_t>;  // function, communicator, root

struct Traffic {
  std::map<int32_t, Volume> by_destination;
  std::map<int, Volume> by_size_class;
  std::map<CollectiveKey, Volume> collectives;
  std::map<std::pair<int32_t, uint32_t>, Volume> transfers;  ///< by target and function
  int64_t unreceived = 0;
  bool lacks_sizes = false;
};

bool is_outside_mpi(const Trace& trace, CommId communicator) {
  return communicator.exists() && trace.communicators[communicator].outside_mpi;
}

/// A message is selected if either of its ranks is, and it was sent within the window.
bool is_selected_send(const Run& run, int number, const Rank& rank, const Op& op) {
  const Envelope& envelope = rank.envelope(op);
  return envelope.kind == OpKind::send && envelope.is_message() &&
         (run.selection.has_rank(number) || run.selection.has_rank(envelope.peer)) &&
         run.selection.contains(number, rank.calls[op.post].enter) &&
         passes_filter(run.trace, run.selection, rank, op);
}

Traffic traffic_from(const Run& run, int number) {
  const Rank& rank = run.trace.ranks[number];
  Traffic traffic;
  std::vector<int64_t> sends(rank.envelopes.size());
  for (const Op& op : rank.ops) {
    const Envelope& envelope = rank.envelope(op);
    const Call& call = rank.calls[op.post];
    if (!passes_filter(run.trace, run.selection, rank, op)) continue;
    const bool lacks_size = is_outside_mpi(run.trace, envelope.communicator) &&
                            envelope.kind != OpKind::barrier && envelope.bytes + envelope.received == 0;
    traffic.lacks_sizes |= lacks_size;
    if (is_selected_send(run, number, rank, op)) {
      ++sends[op.envelope];
      traffic.unreceived += op.link.exists() ? 0 : 1;
    } else if (envelope.is_transfer()) {
      if ((run.selection.has_rank(number) || run.selection.has_rank(envelope.peer)) &&
          run.selection.contains(number, call.enter))
        traffic.transfers[{envelope.peer, run.trace.sites[call.site].function}].add(
            {1, envelope.bytes, envelope.received});
    } else if (is_collective(envelope.kind) && op.link.exists() && run.selection.has_rank(number) &&
               run.selection.contains(number, call.enter) &&
               (envelope.kind != OpKind::other_collective || envelope.bytes + envelope.received > 0 ||
                lacks_size)) {
      traffic
          .collectives[{run.trace.sites[call.site].function, envelope.communicator,
                        std::max(envelope.peer, -1)}]
          .add({1, envelope.bytes, envelope.received});
    }
  }
  for (size_t id = 0; id < sends.size(); ++id) {
    if (sends[id] == 0) continue;
    const Envelope& envelope = rank.envelopes[id];
    const Volume volume{sends[id], sends[id] * envelope.bytes};
    traffic.by_destination[envelope.peer].add(volume);
    traffic.by_size_class[std::bit_width(static_cast<uint64_t>(envelope.bytes))].add(volume);
  }
  return traffic;
}

template <class Key>
std::map<Key, Volume> merged(const std::vector<Traffic>& ranks, std::map<Key, Volume> Traffic::* part) {
  std::map<Key, Volume> all;
  for (const Traffic& rank : ranks)
    for (const auto& [key, volume] : rank.*part) all[key].add(volume);
  return all;
}

Table pairs_table(const std::vector<Traffic>& ranks) {
  Table table{"pairs",
              "Point-to-point messages, by pair of ranks",
              {{"source", Unit::number},
               {"destination", Unit::number},
               {"count", Unit::count},
               {"bytes", Unit::bytes}}};
  for (size_t source = 0; source < ranks.size(); ++source)
    for (const auto& [destination, volume] : ranks[source].by_destination)
      table.rows.push_back({source, destination, volume.count, volume.bytes});
  return table;
}

Table sizes_table(const std::vector<Traffic>& ranks) {
  Table table{"sizes",
              "By size",
              {{"from_bytes", Unit::bytes},
               {"below_bytes", Unit::bytes},
               {"count", Unit::count},
               {"bytes", Unit::bytes}}};
  table.when_empty = "";
  for (const auto& [bits, volume] : merged(ranks, &Traffic::by_size_class))
    table.rows.push_back({(uint64_t{1} << bits) / 2, uint64_t{1} << bits, volume.count, volume.bytes});
  return table;
}

Table collectives_table(const Trace& trace, const std::vector<Traffic>& ranks) {
  Table table{"collectives",
              "Collectives, summed over ranks",
              {{"function", Unit::function},
               {"communicator", Unit::number},
               {"root", Unit::number},
               {"calls", Unit::count},
               {"bytes_sent", Unit::bytes},
               {"bytes_received", Unit::bytes}}};
  const auto all = merged(ranks, &Traffic::collectives);
  std::vector<std::pair<CollectiveKey, Volume>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.count; });
  for (const auto& [key, volume] : sorted) {
    const auto [function, communicator, root] = key;
    const std::string& name = trace.functions[function].name;
    // Profilers often leave out the sizes of NCCL and gloo.
    const bool may_be_unknown = is_outside_mpi(trace, CommId(communicator)) &&
                                library_operation(name) != CollectiveOperation::barrier;
    const auto size = [&](int64_t bytes) { return bytes == 0 && may_be_unknown ? Cell() : Cell(bytes); };
    table.rows.push_back(
        {name, communicator, peer_cell(root), volume.count, size(volume.bytes), size(volume.received)});
  }
  return table;
}

Table transfers_table(const Trace& trace, const std::vector<Traffic>& ranks) {
  Table table{"transfers",
              "One-sided transfers, by pair of ranks",
              {{"origin", Unit::number},
               {"target", Unit::number},
               {"function"},
               {"count", Unit::count},
               {"bytes_sent", Unit::bytes},
               {"bytes_received", Unit::bytes}}};
  table.when_empty = "";
  for (size_t origin = 0; origin < ranks.size(); ++origin)
    for (const auto& [key, volume] : ranks[origin].transfers)
      table.rows.push_back(
          {origin, key.first, trace.functions[key.second].name, volume.count, volume.bytes, volume.received});
  return table;
}

Row message_row(const Trace& trace, int source, const Op& send) {
  const Rank& sender = trace.ranks[source];
  const Envelope& envelope = sender.envelope(send);
  const Rank& receiver = trace.ranks[envelope.peer];
  const Op receive = send.link.exists() ? receiver.ops[send.link] : Op();
  const bool posted = receive.post.exists();
  return {source,
          envelope.peer,
          envelope.tag,
          envelope.communicator.exists() ? Cell(uint32_t{envelope.communicator}) : Cell(),
          envelope.bytes,
          sender.thread_of(send.post),
          posted ? Cell(receiver.thread_of(receive.post)) : Cell(),
          seconds(sender.calls[send.post].enter),
          receiver.is_complete(receive) ? Cell(seconds(receiver.calls[receive.done].leave)) : Cell(),
          site_cell(trace.location_of(sender.calls[send.post].site)),
          posted ? site_cell(trace.location_of(receiver.calls[receive.post].site)) : Cell()};
}

Table each_message_table(const Run& run, int64_t count) {
  const auto stream = [&run](const RowVisitor& visit) {
    for (int number = 0; number < std::ssize(run.trace.ranks); ++number) {
      const Rank& rank = run.trace.ranks[number];
      for (const Op& op : rank.ops)
        if (is_selected_send(run, number, rank, op) && !visit(message_row(run.trace, number, op))) return;
    }
  };
  return {.name = "messages",
          .title = "Each message, by sender",
          .fields = {{"source", Unit::number},
                     {"destination", Unit::number},
                     {"tag", Unit::number},
                     {"communicator", Unit::number, 3},
                     {"bytes", Unit::bytes},
                     {"send_thread", Unit::number, 4},
                     {"receive_thread", Unit::number, 5},
                     {"send_start_s", Unit::moment},
                     {"receive_end_s", Unit::moment},
                     {"send_site", Unit::site, 1},
                     {"receive_site", Unit::site, 2}},
          .stream = stream,
          .streamed_rows = static_cast<uint64_t>(count)};
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto ranks = share_out(run.trace.ranks.size(),
                               [&](size_t rank) { return traffic_from(run, static_cast<int>(rank)); });
  Volume total;
  for (const auto& [bits, volume] : merged(ranks, &Traffic::by_size_class)) total.add(volume);
  int64_t unreceived = 0;
  for (const Traffic& rank : ranks) unreceived += rank.unreceived;

  Report report{.tables = {pairs_table(ranks), sizes_table(ranks), collectives_table(run.trace, ranks),
                           transfers_table(run.trace, ranks)}};
  if (request.arguments.has("each"))
    report.tables.insert(report.tables.begin(), each_message_table(run, total.count));
  report.summary.push_back(fmt::format("{} with {} in all.",
                                       show_count(total.count, "point-to-point message"),
                                       show_bytes(static_cast<double>(total.bytes))));
  Volume one_sided;
  for (const auto& [key, volume] : merged(ranks, &Traffic::transfers)) one_sided.add(volume);
  if (one_sided.count > 0)
    report.summary.push_back(
        fmt::format("{} with {} in all.", show_count(one_sided.count, "one-sided transfer"),
                    show_bytes(static_cast<double>(one_sided.bytes + one_sided.received))));
  if (unreceived > 0)
    report.warnings.push_back(fmt::format("the counts include {} whose receive is not in the trace",
                                          show_count(unreceived, "message")));
  if (std::ranges::any_of(ranks, &Traffic::lacks_sizes))
    report.warnings.emplace_back(
        "the trace lacks the sizes of some operations of NCCL or gloo; PyTorch gives them with "
        "record_shapes=True");
  return report;
}

}  // namespace

Command messages_command() {
  return {.name = "messages",
          .help = "Who sent how much to whom",
          .analyse = analyse,
          .options = {{"each", "", "List each message too"}},
          .is_shared = true,
          .filters_calls = true};
}

}  // namespace rankscope
