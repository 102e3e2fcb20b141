#include "interchange/otf2/eztrace.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>

#include "base/text.hpp"

namespace rankscope::otf2 {
namespace {

/// Whether a rank has sent or received messages of which the peer and tag are not known.
struct Hidden {
  bool sends = false, receives = false;
};

/// Other tools rightly write no record for a call to MPI_PROC_NULL, but EZTrace does write one.
std::vector<Hidden> find_hidden(Trace& trace) {
  std::vector<Hidden> by_function;
  for (const Function& function : trace.functions) {
    const std::string name = lower_case(function.name);
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    const bool moves = function.kind == FunctionClass::point_to_point && !has("_init");
    by_function.push_back({moves && has("send"), moves && has("recv")});
  }
  std::vector<Hidden> by_rank;
  std::set<std::string> names;
  int64_t count = 0;
  for (const Rank& rank : trace.ranks) {
    Hidden& hidden = by_rank.emplace_back();
    for (const Op& op : rank.ops)
      hidden.receives |=
          rank.envelope(op).kind == OpKind::receive && rank.envelope(op).peer == format::no_peer;
    for (const Call& call : rank.calls) {
      const auto [sends, receives] = by_function[trace.sites[call.site].function];
      if ((!sends && !receives) || call.is(Call::open) || !rank.ops_posted_by(call.id).empty()) continue;
      hidden = {hidden.sends || sends, hidden.receives || receives};
      names.insert(trace.function_of(call.site).name);
      ++count;
    }
  }
  if (count > 0)
    trace.warnings.push_back(fmt::format(
        "EZTrace wrote no message records for {} ({}), so those messages and their waits are missing",
        show_count(count, "point-to-point call"), show_list({names.begin(), names.end()})));
  return by_rank;
}

struct Traffic {
  int64_t sends = 0, receives = 0;
  Envelope receive;
};

/// By sender, receiver, communicator and tag.
std::map<std::tuple<int, int, uint32_t, int>, Traffic> count_traffic(const Trace& trace) {
  std::map<std::tuple<int, int, uint32_t, int>, Traffic> channels;
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    std::vector<int64_t> uses(rank.envelopes.size());
    for (const Op& op : rank.ops) ++uses[op.envelope];
    for (size_t id = 0; id < uses.size(); ++id) {
      const Envelope& envelope = rank.envelopes[id];
      if (!envelope.is_message()) continue;
      if (envelope.kind == OpKind::send) {
        channels[{number, envelope.peer, envelope.communicator, envelope.tag}].sends += uses[id];
        continue;
      }
      Traffic& traffic = channels[{envelope.peer, number, envelope.communicator, envelope.tag}];
      traffic.receives += uses[id];
      traffic.receive = envelope;
    }
  }
  return channels;
}

}  // namespace

std::vector<std::vector<Skipped>> allow_for_eztrace(Trace& trace) {
  const std::vector<Hidden> hidden = find_hidden(trace);
  std::vector<std::vector<Skipped>> skipped(trace.ranks.size());
  int64_t unpaired = 0;
  for (const auto& [channel, traffic] : count_traffic(trace)) {
    const auto [sender, receiver, communicator, tag] = channel;
    // Equal numbers show that none is missing, unless some may be missing at both ends.
    const bool is_whole =
        traffic.sends == traffic.receives && !(hidden[sender].sends && hidden[receiver].receives);
    if (is_whole || traffic.receives == 0) continue;
    skipped[receiver].push_back({traffic.receive, INT64_MIN, traffic.sends});
    unpaired += traffic.receives;
  }
  if (unpaired > 0)
    trace.warnings.push_back(
        fmt::format("no send is paired with {}, since operations that EZTrace left out may have had the same "
                    "peer and tag",
                    show_count(unpaired, "recorded receive")));
  Unseen& unseen = trace.unseen.emplace_back(Unseen{
      "non_blocking", std::vector<int>(trace.ranks.size()),
      "EZTrace leaves out the messages of MPI_Sendrecv and the end of most non-blocking operations", true});
  std::iota(unseen.ranks.begin(), unseen.ranks.end(), 0);
  return skipped;
}

}  // namespace rankscope::otf2
