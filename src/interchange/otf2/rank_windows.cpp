// RankReader: one-sided communication. OTF2's records are the same for all libraries, so the MPI function
// around one says what it means.
#include "interchange/otf2/rank_reader.hpp"

namespace rankscope::otf2 {

/// An undefined target stands for all.
std::optional<Envelope> RankReader::on_window(OpKind kind, OTF2_RmaWinRef window, uint32_t target) {
  const auto id = layout_.windows.find(window);
  if (id == layout_.windows.end()) return std::nullopt;
  const Peers& peers = peers_of(definitions_.windows.at(window));
  return Envelope{
      .communicator = id->second.exists() ? id->second : peers.id,
      .peer = target == OTF2_UNDEFINED_UINT32 ? int32_t{format::no_peer} : world_rank(peers, target),
      .kind = kind};
}

/// Several records may tell of one call's operation, such as the request for a lock and its grant.
void RankReader::post_once(const Envelope& envelope) {
  const bool is_known = !rank_.ops.empty() && rank_.ops.back().post == current_call() &&
                        rank_.envelope(rank_.ops.back()) == envelope;
  if (!is_known) post(envelope);
}

bool RankReader::transfer(OTF2_RmaWinRef window, uint32_t target, uint64_t sent, uint64_t received,
                          uint64_t id) {
  auto envelope = on_window(OpKind::remote_access, window, target);
  if (!envelope) return false;
  envelope->bytes = size_of(sent);
  envelope->received = size_of(received);
  transfers_by_id_[{window, id}] = post(*envelope);
  return true;
}

/// Score-P writes a GPU's copies as puts and gets of its stream.
bool RankReader::begin_copy(OTF2_RegionRef region) {
  if (!is_on_stream() || is_copying_) return false;
  enter_at(region, {});
  return is_copying_ = true;
}

bool RankReader::put(OTF2_RmaWinRef window, uint32_t target, uint64_t bytes, uint64_t id) {
  return transfer(window, target, bytes, 0, id) || begin_copy(Layout::copy_from_stream);
}

bool RankReader::get(OTF2_RmaWinRef window, uint32_t target, uint64_t bytes, uint64_t id) {
  return transfer(window, target, 0, bytes, id) || begin_copy(Layout::copy_to_stream);
}

bool RankReader::atomic(OTF2_RmaWinRef window, uint32_t target, OTF2_RmaAtomicType /*type*/, uint64_t sent,
                        uint64_t received, uint64_t id) {
  return transfer(window, target, sent, received, id);
}

/// A flush has no record of its own, beside those of the transfers that it completes.
bool RankReader::end_transfer(OTF2_RmaWinRef window, uint64_t id) {
  if (std::exchange(is_copying_, false) && !stack_.empty()) {
    leave(stack_.back().region);
    return true;
  }
  if (const auto transfer = transfers_by_id_.find({window, id}); transfer != transfers_by_id_.end()) {
    const Envelope moved = rank_.envelope(rank_.ops[transfer->second]);
    const bool is_only_local = is_in("MPI_Win_flush_local") || is_in("MPI_Wait");
    if (is_only_local || is_in("MPI_Win_flush"))
      post_once({.communicator = moved.communicator, .peer = moved.peer, .kind = OpKind::flush});
    if (!is_only_local) transfers_by_id_.erase(transfer);
  }
  return layout_.windows.contains(window);
}

bool RankReader::sync_with_group(OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, OTF2_GroupRef group) {
  const bool begins = is_in("MPI_Win_start") || is_in("MPI_Win_post");
  const bool accesses = is_in("MPI_Win_start") || is_in("MPI_Win_complete");
  auto envelope = on_window(begins ? OpKind::epoch_begin : OpKind::epoch_end, window, OTF2_UNDEFINED_UINT32);
  if (!envelope) return false;
  envelope->tag = static_cast<int32_t>(accesses ? EpochKind::access : EpochKind::exposure);
  if (is_in("MPI_Win_test") && level == OTF2_RMA_SYNC_LEVEL_NONE) envelope->flags = Envelope::no_effect;
  if (!begins) {
    post_once(*envelope);
    return true;
  }
  const auto peers = definitions_.mpi_groups.find(group);
  if (peers == definitions_.mpi_groups.end()) return false;
  envelope->peer = format::null_process;
  if (peers->second.members.empty()) post(*envelope);
  for (const uint64_t member : peers->second.members) {
    envelope->peer = member < trace_.ranks.size() ? static_cast<int32_t>(member) : outside_job;
    post(*envelope);
  }
  return true;
}

bool RankReader::lock(OTF2_RmaWinRef window, uint32_t target, uint64_t /*id*/, OTF2_LockType type) {
  auto envelope = on_window(OpKind::epoch_begin, window, target);
  if (!envelope) return false;
  envelope->tag =
      static_cast<int32_t>(type == OTF2_LOCK_EXCLUSIVE ? EpochKind::exclusive_lock : EpochKind::shared_lock);
  if (is_in("MPI_Win_lock")) post_once(*envelope);  // a late grant begins nothing
  return true;
}

bool RankReader::unlock(OTF2_RmaWinRef window, uint32_t target, uint64_t /*id*/) {
  auto envelope = on_window(OpKind::epoch_end, window, target);
  if (!envelope) return false;
  envelope->tag = static_cast<int32_t>(EpochKind::shared_lock);
  post_once(*envelope);
  return true;
}

bool RankReader::sync_with_target(OTF2_RmaWinRef window, uint32_t target, OTF2_RmaSyncType /*type*/) {
  const auto envelope = on_window(OpKind::flush, window, target);
  if (envelope && is_in("MPI_Win_flush")) post_once(*envelope);
  return envelope.has_value();
}

/// Making a window, a fence, or freeing it.
bool RankReader::window_collective(OTF2_CollectiveOp op, OTF2_RmaSyncLevel /*level*/, OTF2_RmaWinRef window,
                                   uint32_t /*root*/, uint64_t /*sent*/, uint64_t /*received*/) {
  const OpKind kind = op == OTF2_COLLECTIVE_OP_BARRIER ? OpKind::barrier : OpKind::other_collective;
  const auto envelope = on_window(kind, window, OTF2_UNDEFINED_UINT32);
  if (envelope) post(*envelope);
  return envelope.has_value();
}

}  // namespace rankscope::otf2
