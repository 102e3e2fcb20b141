#include "features/timeline/partners.hpp"

#include "features/timeline/completions.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope::server {
namespace {

struct CollectiveMembers {
  explicit CollectiveMembers(const Engine& engine) : by_communicator(collective_sequences(engine.trace)) {}

  std::vector<CollectiveSequence> by_communicator;
};

}  // namespace

std::vector<CallRef> partners_of(const OpenTrace& open, int number, CallId call) {
  const Trace& trace = open.trace;
  const Rank& rank = trace.ranks[number];
  std::vector<CallRef> partners, members;
  const auto add_operation = [&](const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    if (!op.link.exists()) return;
    if (envelope.is_message()) {
      const Op& other = trace.op(Trace::partner(rank, op));
      partners.emplace_back(envelope.peer, envelope.kind == OpKind::send ? other.done : other.post);
    } else if (is_collective(envelope.kind)) {
      const auto& sequence = open.engine.get<CollectiveMembers>().by_communicator[envelope.communicator];
      for (size_t member = 0; member < sequence.members.size(); ++member)
        if (const OpRef other = sequence.at(member, rank.collectives[op.link].instance); other.exists())
          members.emplace_back(other.rank, trace.op(other).done);
    }
  };
  const OpSpan posted = rank.ops_posted_by(call);
  for (const Op& op : posted) add_operation(op);
  open.engine.get<Completions>().for_each(number, call, posted, add_operation);
  for (const Wait& wait : open.scene.waits_from(number, call)) {
    if (wait.call != call) break;
    if (wait.cause.rank >= 0) partners.emplace_back(wait.cause.rank, wait.cause.call);
  }
  for (int other = 0; other < std::ssize(trace.ranks); ++other) {
    for (const Dependency& dependency : trace.ranks[other].dependencies)
      if (dependency.release.rank == number && dependency.release.call == call)
        partners.emplace_back(other, dependency.call);
    for (const Flow& flow : trace.ranks[other].flows) {
      if (other == number && flow.from == call) partners.emplace_back(flow.to_rank, flow.to);
      if (flow.to_rank == number && flow.to == call) partners.emplace_back(other, flow.from);
    }
  }
  partners.insert(partners.end(), members.begin(), members.end());
  std::erase_if(partners, [&](const CallRef& partner) {
    return partner.second == CallId::none ||
           trace.role_of(trace.ranks[partner.first].calls[partner.second]) == DeviceRole::idle;
  });
  return partners;
}

}  // namespace rankscope::server
