// RankReader: messages, collectives, and access to files.
#include <numeric>
#include <ranges>

#include "base/error.hpp"
#include "interchange/otf2/rank_reader.hpp"

namespace rankscope::otf2 {
namespace {

/// A blocking operation is recorded when it ends, after those of any calls within it.
void order_by_posting(Rank& rank, auto ops_named) {
  if (std::ranges::is_sorted(rank.ops, std::less(), &Op::post)) return;
  std::vector<uint32_t> order(rank.ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::less(), [&](uint32_t op) { return rank.ops[op].post; });
  std::vector<OpId> moved_to(order.size());
  for (size_t place = 0; place < order.size(); ++place) moved_to[order[place]] = OpId(place);
  std::ranges::for_each(ops_named, [&](OpId& op) { op = op.exists() ? moved_to[op] : op; });
  const Ops unordered = std::exchange(rank.ops, {});
  for (const uint32_t op : order) rank.ops.push_back(unordered[op]);
}

}  // namespace

const RankReader::Peers& RankReader::peers_of(OTF2_CommRef comm) {
  const auto [entry, is_new] = peers_.try_emplace(comm);
  const auto defined = is_new ? layout_.comms.find(comm) : layout_.comms.end();
  if (defined == layout_.comms.end()) return entry->second;
  const CommId id(defined->second.id + (defined->second.is_self ? number_ : 0));
  const Communicator& communicator = trace_.communicators[id];
  const std::vector<int>& first = trace_.groups[communicator.group];
  const bool in_first = communicator.is_inter() && std::ranges::find(first, number_) != first.end();
  const std::vector<int>& partners = in_first ? trace_.groups[communicator.other_group] : first;
  return entry->second = {id, defined->second.has_world_ranks ? nullptr : &partners};
}

int32_t RankReader::world_rank(const Peers& peers, uint32_t rank) {
  if (peers.id.exists() && rank < (peers.ranks != nullptr ? peers.ranks->size() : trace_.ranks.size()))
    return peers.ranks != nullptr ? (*peers.ranks)[rank] : static_cast<int32_t>(rank);
  // EZTrace writes MPI_PROC_NULL as it is: -2 in Open MPI and -1 in MPICH.
  if (peers.id.exists() && rank >= UINT32_MAX - 1) return format::null_process;
  ++outcome_.dangling;
  return format::no_peer;
}

uint16_t RankReader::extra_flags() const {
  return layout_.extras.empty() ? 0 : static_cast<uint16_t>(attributes()[Extra::flags]);
}

Envelope RankReader::message(OpKind kind, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
  const Peers& peers = peers_of(comm);
  return {.bytes = size_of(bytes),
          .communicator = peers.id,
          .peer = world_rank(peers, peer),
          .tag = static_cast<int32_t>(tag),
          .kind = kind,
          .flags = extra_flags()};
}

void RankReader::post_request(uint64_t request, Envelope envelope) {
  envelope.flags |= Envelope::nonblocking;
  requests_[request] = post(envelope);
}

bool RankReader::try_to_complete(const Completion& completion) {
  const auto request = requests_.find(completion.request);
  if (request == requests_.end()) return false;
  const OpId op = request->second;
  // Our own archives never use an id twice, and a thread that is read later may have waited for it.
  if (!layout_.is_own || definitions_.streams.size() == trace_.ranks.size()) requests_.erase(request);
  builder_.complete(op, completion.call);
  if (completion.envelope) {
    Envelope envelope = *completion.envelope;
    envelope.flags |= Envelope::nonblocking;
    rank_.ops.set_envelope(op, builder_.intern(envelope));
  }
  if (completion.flags != 0) builder_.flag(op, completion.flags);
  return true;
}

void RankReader::complete(const Completion& completion) {
  if (try_to_complete(completion)) return;
  // If its start was not recorded, the operation still has to take its place in the order of matching.
  if (completion.envelope && (outcome_.was_paused || layout_.is_eztrace))
    builder_.post(completion.call, builder_.intern(*completion.envelope));
  else
    early_completions_.push_back(completion);
}

void RankReader::settle_requests() {
  for (const Completion& completion : early_completions_)
    if (!try_to_complete(completion) && !outcome_.was_paused) ++outcome_.dangling;
  for (Noted& noted : noted_)
    if (!noted.op.exists()) noted.op = lookup(requests_, noted.request);
  for (const Op& op : rank_.ops)
    if (!op.done.exists() && rank_.envelope(op).kind == OpKind::receive) ++outcome_.unfinished_receives;
  order_by_posting(rank_, std::views::transform(noted_, &Noted::op));
  settle_notes();
}

void RankReader::settle_notes() {
  std::vector<CallId> runs;
  for (const Fold& row : rank_.folds)
    if (row.call == row.run) runs.push_back(row.run);
  for (const Noted& noted : noted_) {
    if (!noted.op.exists()) continue;
    const auto next = std::ranges::upper_bound(runs, noted.call);
    const int64_t further = std::clamp<int64_t>(noted.further_runs, 0, runs.end() - next);
    if (noted.note == Note::readies)
      builder_.mark_ready(noted.op, noted.call);
    else
      builder_.await({noted.call, noted.op, 1, further > 0 ? next[further - 1] : CallId()});
  }
}

void RankReader::send(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
  post(message(OpKind::send, peer, comm, tag, bytes));
}

void RankReader::receive(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
  post(message(OpKind::receive, peer, comm, tag, bytes));
}

void RankReader::begin_send(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
                            uint64_t request) {
  post_request(request, message(OpKind::send, peer, comm, tag, bytes));
}

void RankReader::end_send(uint64_t request) { complete({request, current_call()}); }

void RankReader::begin_receive(uint64_t request) {
  post_request(request, {.tag = format::any_tag, .kind = OpKind::receive});
}

void RankReader::end_receive(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
                             uint64_t request) {
  complete({request, current_call(), message(OpKind::receive, peer, comm, tag, bytes)});
}

void RankReader::cancel(uint64_t request) {
  complete({request, current_call(), std::nullopt, Envelope::no_effect});
}

Envelope RankReader::collective_envelope(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root,
                                         uint64_t sent, uint64_t received) {
  const Peers& peers = peers_of(comm);
  const auto* const known = std::ranges::find(collectives, op, &Collective::op);
  Envelope envelope{.bytes = size_of(sent),
                    .received = size_of(received),
                    .communicator = peers.id,
                    .kind = known != collectives.end() ? known->kind() : OpKind::other_collective,
                    .flags = extra_flags()};
  if (!peers.id.exists())
    ++outcome_.dangling;
  else if (has_root(envelope.kind))
    envelope.peer = root == OTF2_COLLECTIVE_ROOT_SELF         ? number_
                    : root == OTF2_COLLECTIVE_ROOT_THIS_GROUP ? int32_t{format::null_process}
                                                              : world_rank(peers, root);
  return envelope;
}

void RankReader::collective(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                            uint64_t received) {
  --outcome_.unfinished_collectives;
  Envelope envelope = collective_envelope(op, comm, root, sent, received);
  // Score-P records these as if all ranks took part, and does not say who the neighbours are.
  if (is_in("MPI_Neighbor")) envelope.kind = OpKind::other_collective;
  post(envelope);
}

void RankReader::begin_collective(uint64_t request) {
  post_request(request, {.kind = OpKind::other_collective});
}

void RankReader::end_collective(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                uint64_t received, uint64_t request) {
  complete({request, current_call(), collective_envelope(op, comm, root, sent, received)});
}

void RankReader::create_communicator(OTF2_CommRef comm) {
  if (const CommId id = peers_of(comm).id; id.exists() && !stack_.empty())
    outcome_.creations.emplace_back(id, stack_.back().region);
  else
    ++outcome_.unused["CommCreate"];
}

int32_t RankReader::file_tag(OTF2_IoHandleRef handle) const {
  return lookup(duplicates_.contains(handle) ? duplicates_ : layout_.file_tags, handle);
}

void RankReader::duplicate_handle(OTF2_IoHandleRef old_handle, OTF2_IoHandleRef new_handle,
                                  OTF2_IoStatusFlag /*flags*/) {
  duplicates_[new_handle] = file_tag(old_handle);
}

void RankReader::begin_io(OTF2_IoHandleRef handle, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags,
                          uint64_t /*bytes*/, uint64_t id) {
  Envelope envelope{.tag = file_tag(handle), .kind = OpKind::file_access};
  if ((flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) != 0) envelope.flags = Envelope::nonblocking;
  transfers_[{handle, id}] = {post(envelope), mode};
}

void RankReader::end_io(OTF2_IoHandleRef handle, uint64_t bytes, uint64_t id) {
  const auto transfer = transfers_.extract({handle, id});
  if (!transfer) {
    ++outcome_.unused["IoOperationComplete"];
    return;
  }
  const auto [op, mode] = transfer.mapped();
  Envelope envelope = rank_.envelope(rank_.ops[op]);
  if (mode == OTF2_IO_OPERATION_MODE_READ) envelope.received = size_of(bytes);
  if (mode == OTF2_IO_OPERATION_MODE_WRITE) envelope.bytes = size_of(bytes);
  rank_.ops.set_envelope(op, builder_.intern(envelope));
  if (envelope.is(Envelope::nonblocking)) builder_.complete(op, current_call());
}

Envelope RankReader::noted_envelope() const {
  const Attributes given = attributes();
  const auto within = [&](Extra extra, int64_t lowest, int64_t end) {
    if (given[extra] < lowest || given[extra] >= end)
      throw Error("its {} is out of range", extra_names[static_cast<size_t>(extra)]);
    return static_cast<int32_t>(given[extra]);
  };
  const auto kind = static_cast<OpKind>(within(Extra::kind, 0, static_cast<int>(OpKind::last) + 1));
  return {.bytes = size_of(given[Extra::bytes]),
          .received = size_of(given[Extra::received]),
          .communicator = CommId(within(Extra::communicator, -1, std::ssize(trace_.communicators))),
          .peer = within(Extra::peer, outside_job, std::ssize(trace_.ranks)),
          .tag = kind == OpKind::file_access ? within(Extra::tag, 0, std::ssize(trace_.files) + 1)
                                             : static_cast<int32_t>(given[Extra::tag]),
          .kind = kind,
          .flags = static_cast<uint16_t>(given[Extra::flags])};
}

void RankReader::parameter(OTF2_ParameterRef id, uint64_t value) {
  const auto note = layout_.notes.find(id);
  if (note == layout_.notes.end())
    ++outcome_.unused["ParameterUnsignedInt"];
  else if (note->second == Note::posts)
    requests_[value] = post(noted_envelope());
  else if (note->second == Note::completes)
    complete({value, current_call()});
  else
    noted_.push_back(
        {note->second, current_call(), value, lookup(requests_, value), attributes()[Extra::further_runs]});
}

}  // namespace rankscope::otf2
