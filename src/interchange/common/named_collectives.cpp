#include "interchange/common/named_collectives.hpp"

#include <limits>

namespace rankscope {
namespace {

/// One rank's collectives on one communicator.
struct Member {
  int rank = 0;
  std::vector<DraftOp*> ops;
  size_t next = 0;
};

bool holds_all(const DraftOp& op) {
  return op.done.exists() && (op.envelope.kind == OpKind::barrier || op.envelope.kind == OpKind::all_to_all);
}

/// Moves each member's `next` to the first collective in which all were at the same time, if there is one.
bool find_meeting(const Trace& trace, std::vector<Member>& members) {
  for (Time last_enter = std::numeric_limits<Time>::min();;) {
    const Time before = last_enter;
    for (Member& member : members) {
      const auto call = [&] { return trace.ranks[member.rank].calls[member.ops[member.next]->post]; };
      while (member.next < member.ops.size() &&
             (!holds_all(*member.ops[member.next]) || call().leave < before))
        ++member.next;
      if (member.next == member.ops.size()) return false;
      last_enter = std::max(last_enter, call().enter);
    }
    if (last_enter == before) return true;
  }
}

void drop_first(Member& member, size_t count, Tally& skipped) {
  for (DraftOp* op : std::span(member.ops).first(count)) {
    op->envelope.kind = OpKind::none;
    skipped.add("collectives whose other members lie outside the trace");
  }
  member.ops.erase(member.ops.begin(), member.ops.begin() + static_cast<ptrdiff_t>(count));
}

void align(const Trace& trace, std::vector<Member>& members, Tally& skipped) {
  if (!find_meeting(trace, members)) return;
  const size_t shared = std::ranges::min_element(members, {}, &Member::next)->next;
  for (Member& member : members) drop_first(member, member.next - shared, skipped);
}

void share_roots(std::vector<Member>& members) {
  std::vector<int32_t> roots;
  for (const Member& member : members) {
    roots.resize(std::max(roots.size(), member.ops.size()), format::no_peer);
    for (size_t i = 0; i < member.ops.size(); ++i)
      roots[i] = std::max(roots[i], member.ops[i]->envelope.peer);
  }
  for (Member& member : members)
    for (size_t i = 0; i < member.ops.size(); ++i) member.ops[i]->envelope.peer = roots[i];
}

}  // namespace

void settle_collectives(const Trace& trace, std::vector<std::vector<DraftOp>>& ops, bool starts_late,
                        Tally& skipped) {
  std::vector<std::vector<Member>> by_communicator(trace.communicators.size());
  for (int rank = 0; rank < std::ssize(ops); ++rank)
    for (DraftOp& op : ops[rank]) {
      if (!is_collective(op.envelope.kind)) continue;
      auto& members = by_communicator[op.envelope.communicator];
      if (members.empty() || members.back().rank != rank) members.push_back({rank});
      members.back().ops.push_back(&op);
    }
  for (size_t id = 0; id < by_communicator.size(); ++id) {
    auto& members = by_communicator[id];
    if (members.empty()) continue;
    std::vector<int> group = trace.groups[trace.communicators[id].group];
    std::ranges::sort(group);
    for (Member& member : members)
      if (!std::ranges::binary_search(group, member.rank)) drop_first(member, member.ops.size(), skipped);
    if (starts_late) align(trace, members, skipped);
    share_roots(members);
  }
  for (auto& own : ops)
    std::erase_if(own, [](const DraftOp& op) { return op.envelope.kind == OpKind::none; });
}

}  // namespace rankscope
