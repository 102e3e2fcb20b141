// An export names a communicator only by a handle that means nothing in another process, and gives what a
// receive asked for and not what it got. So operations are matched only where neither matters.
#include <set>

#include "format/collectives.hpp"
#include "interchange/nsight/processes.hpp"

namespace rankscope::nsight {
namespace {

/// Nothing if the rows leave a partner in doubt.
std::optional<std::vector<DraftOp>> operations_of(const Process& process, int rank, const Draft& draft) {
  std::vector<MpiRow> rows = process.mpi;
  std::erase_if(rows, [&](const MpiRow& row) { return !draft.placed(row.mark).exists(); });
  std::ranges::stable_sort(rows, {}, [&](const MpiRow& row) {
    return draft.trace.ranks[rank].calls[draft.placed(row.mark)].enter;
  });
  std::vector<DraftOp> ops;
  std::map<int64_t, size_t> requests;
  std::set<int64_t> communicators;
  const auto is_rank = [&](std::optional<int64_t> peer) {
    return peer >= 0 && peer < std::ssize(draft.trace.ranks);
  };
  for (const MpiRow& row : rows) {
    const CallId call = draft.placed(row.mark);
    const Function& function = draft.function_of(rank, call);
    if (function.kind == FunctionClass::completion) {
      if (auto request = requests.extract(row.request.value_or(0))) ops[request.mapped()].done = call;
      continue;
    }
    const std::string& name = function.name;
    Envelope envelope{.bytes = row.bytes, .received = row.received, .communicator = CommId(0)};
    if (is_rank(row.peer)) envelope.peer = static_cast<int32_t>(row.peer.value_or(0));
    if (const NamedCollective* named = collective_named(name); named != nullptr && !named->among_neighbours) {
      envelope.kind = named->kind();
      if (envelope.kind != OpKind::one_to_all && envelope.kind != OpKind::all_to_one)
        envelope.peer = format::no_peer;
    } else if (name == "MPI_Recv" || name == "MPI_Irecv" || name == "MPI_Send" || name.ends_with("send")) {
      if (!is_rank(row.peer) || row.tag < 0 || row.tag > INT32_MAX) return std::nullopt;
      envelope.kind = name.ends_with("ecv") ? OpKind::receive : OpKind::send;
      envelope.tag = static_cast<int32_t>(row.tag.value_or(0));
      if (name == "MPI_Ssend" || name == "MPI_Issend") envelope.flags |= Envelope::synchronous;
    } else {
      return std::nullopt;
    }
    const bool blocks = !name.starts_with("MPI_I");
    if (!blocks) {
      envelope.flags |= Envelope::nonblocking;
      requests[row.request.value_or(0)] = ops.size();
    }
    communicators.insert(row.communicator.value_or(0));
    ops.push_back({call, blocks ? call : CallId(), envelope});
  }
  return communicators.size() > 1 ? std::nullopt : std::optional(std::move(ops));
}

/// As they must if the one communicator of each rank is the world.
bool pair_up(const std::vector<std::vector<DraftOp>>& by_rank) {
  std::map<std::tuple<int, int, int>, int64_t> in_flight;
  std::set<size_t> collectives;
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    size_t count = 0;
    for (const auto& [post, done, envelope] : by_rank[rank]) {
      if (envelope.kind == OpKind::send) ++in_flight[{rank, envelope.peer, envelope.tag}];
      if (envelope.kind == OpKind::receive) --in_flight[{envelope.peer, rank, envelope.tag}];
      count += is_collective(envelope.kind) ? 1 : 0;
    }
    collectives.insert(count);
  }
  return collectives.size() == 1 &&
         std::ranges::all_of(in_flight, [](const auto& entry) { return entry.second == 0; });
}

}  // namespace

void add_mpi_operations(std::span<const Process* const> processes, Draft& draft) {
  const auto communicates = [](const Function& function) {
    return function.kind == FunctionClass::point_to_point || function.kind == FunctionClass::collective;
  };
  if (std::ranges::none_of(draft.trace.functions, communicates)) return;
  std::vector<std::vector<DraftOp>> by_rank;
  std::vector<int> present;
  for (int rank = 0; rank < std::ssize(processes); ++rank) {
    if (processes[rank] == nullptr) continue;
    present.push_back(rank);
    if (auto ops = operations_of(*processes[rank], rank, draft); ops && !ops->empty())
      by_rank.push_back(std::move(*ops));
  }
  if (by_rank.size() < processes.size() || !pair_up(by_rank)) {
    draft.trace.has_gaps = true;
    draft.trace.unseen.push_back(
        {unseen_partners, present,
         "the partners of MPI's calls, so waits there are not found. That takes every rank's "
         "export, one communicator, and no wildcard, MPI_PROC_NULL, MPI_Sendrecv or persistent request",
         true});
    return;
  }
  for (int rank = 0; rank < std::ssize(by_rank); ++rank)
    for (const DraftOp& op : by_rank[rank]) draft.add_op(rank, op);
}

}  // namespace rankscope::nsight
