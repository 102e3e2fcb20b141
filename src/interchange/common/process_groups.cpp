#include "interchange/common/process_groups.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"

namespace rankscope {
namespace {

/// One member's collectives, or one end of the messages from one rank to another; in order.
using Part = std::vector<const LibraryOp*>;

OpKind kind_in_library(CollectiveOperation operation) {
  using enum CollectiveOperation;
  // Profilers do not say who the root is.
  const bool has_root =
      operation == broadcast || operation == reduce || operation == gather || operation == scatter;
  return operation == barrier ? OpKind::barrier : has_root ? OpKind::other_collective : OpKind::all_to_all;
}

/// How many operations all parts begin with alike.
size_t common_length(const std::vector<Part>& parts) {
  size_t length = parts.front().size();
  for (const Part& part : parts)
    length = std::min<size_t>(
        length,
        std::ranges::mismatch(parts.front(), part, {}, &LibraryOp::operation, &LibraryOp::operation).in2 -
            part.begin());
  return length;
}

bool are_alike(const std::vector<Part>& parts) {
  return common_length(parts) == std::ranges::max(parts, {}, &Part::size).size();
}

/// Leaves the operations that all parts have. The last step may be cut short.
void keep_shared(std::vector<Part>& parts) {
  const auto shares_steps = [&](const Part& part) {
    return part.empty() || (part.front()->step == parts.front().front()->step &&
                            part.back()->step == parts.front().back()->step);
  };
  if (are_alike(parts) && std::ranges::all_of(parts, shares_steps)) return;
  std::map<int64_t, std::vector<Part>> by_step;
  for (size_t index = 0; index < parts.size(); ++index)
    for (const LibraryOp* op : std::exchange(parts[index], {}))
      by_step.try_emplace(op->step, parts.size()).first->second[index].push_back(op);
  for (const auto& [step, within] : by_step) {
    if (!are_alike(within) && (step < 0 || step != by_step.rbegin()->first)) continue;
    const auto length = static_cast<ptrdiff_t>(common_length(within));
    for (size_t index = 0; index < parts.size(); ++index)
      parts[index].insert(parts[index].end(), within[index].begin(), within[index].begin() + length);
  }
}

Call transfer_of(const Trace& trace, const LibraryOp& op) { return trace.ranks[op.rank].calls[op.transfer]; }

/// Is there an offset for each rank's clock with which it is in every collective together with the first
/// rank?
bool times_fit(const Trace& trace, const std::vector<Part>& parts) {
  constexpr Time jitter = 100'000, drift = 10'000;
  return std::ranges::all_of(parts, [&](const Part& part) {
    Time least = INT64_MIN / 2, most = INT64_MAX / 2, span = 0;
    for (size_t index = 0; index < part.size(); ++index) {
      if (kind_in_library(part[index]->operation.value_or(CollectiveOperation::broadcast)) ==
          OpKind::other_collective)
        continue;
      const Call first = transfer_of(trace, *parts.front()[index]), own = transfer_of(trace, *part[index]);
      least = std::max(least, first.enter - own.leave);
      most = std::min(most, first.leave - own.enter);
      span = own.leave - transfer_of(trace, *part.front()).enter;
    }
    return least <= most + jitter + span / drift;
  });
}

/// The operations of one group whose partners are known, or lie outside the trace.
std::set<const LibraryOp*> matched_in(const Trace& trace, const ProcessGroup& group,
                                      const std::vector<LibraryOp>& ops) {
  const auto is_present = [&](int rank) { return rank >= 0 && !trace.ranks[rank].threads.empty(); };
  std::map<int, Part> collectives;
  std::map<std::pair<int, int>, std::vector<Part>> channels;  // by sender and receiver
  std::set<const LibraryOp*> matched;
  for (const int member : group.members)
    if (is_present(member)) collectives[member];
  for (const LibraryOp& op : ops) {
    const int peer = op.envelope.peer;
    const bool sends = op.envelope.kind == OpKind::send;
    if (!collectives.contains(op.rank)) continue;
    if (op.operation)
      collectives[op.rank].push_back(&op);
    else if (is_present(peer))
      channels.try_emplace(sends ? std::pair(op.rank, peer) : std::pair(peer, op.rank), 2)
          .first->second[sends ? 0 : 1]
          .push_back(&op);
    else if (peer != format::no_peer)
      matched.insert(&op);
  }
  const auto match = [&](std::vector<Part> parts) {
    if (parts.empty()) return;
    keep_shared(parts);
    if (group.is_assumed && !times_fit(trace, parts)) return;
    for (const Part& part : parts) matched.insert(part.begin(), part.end());
  };
  std::vector<Part> members;
  members.reserve(collectives.size());
  for (auto& [rank, part] : collectives) members.push_back(std::move(part));
  match(std::move(members));
  for (auto& [ends, parts] : channels) match(std::move(parts));
  return matched;
}

}  // namespace

void ProcessGroups::add_to(Draft& draft) {
  Trace& trace = draft.trace;
  const auto length_of = [&](const LibraryOp& op) {
    return transfer_of(trace, op).leave - transfer_of(trace, op).enter;
  };
  Time with_partners = 0, without = 0;
  for (auto& [group, ops] : groups_) {
    std::ranges::stable_sort(ops, {},
                             [&](const LibraryOp& op) { return trace.ranks[op.rank].calls[op.post].enter; });
    const std::set<const LibraryOp*> matched = matched_in(trace, group, ops);
    const uint32_t members = draft.catalogue.group(group.members);
    const CommId id = draft.catalogue.add_communicator({members, members, group.library, group.name, true});
    for (const LibraryOp& op : ops) {
      if (!matched.contains(&op)) {
        strays_.push_back(op);
        continue;
      }
      Envelope envelope = op.envelope;
      envelope.communicator = id;
      envelope.flags = op.post == op.done ? 0 : Envelope::nonblocking;
      if (op.operation) envelope.kind = kind_in_library(*op.operation);
      draft.add_op(op.rank, {op.post, op.done, envelope});
      with_partners += length_of(op);
    }
  }
  if (strays_.empty()) return;
  std::set<int> ranks;
  for (const LibraryOp& op : strays_) {
    without += length_of(op);
    ranks.insert(op.rank);
  }
  trace.unseen.push_back(
      {unseen_partners,
       {ranks.begin(), ranks.end()},
       fmt::format(
           "the trace does not show the partners of {} of NCCL or gloo, which took {}, so waits there are "
           "not found",
           show_count(std::ssize(strays_), "operation"), show_seconds(seconds(without))),
       20 * without > with_partners});
  trace.warnings.push_back(trace.unseen.back().detail);
}

}  // namespace rankscope
