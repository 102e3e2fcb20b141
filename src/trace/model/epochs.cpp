#include "trace/model/epochs.hpp"

#include <map>
#include <set>

namespace rankscope {
namespace {

bool acts_on_window(const Envelope& envelope) {
  return envelope.communicator.exists() && envelope.peer >= format::no_peer &&
         (envelope.kind == OpKind::remote_access || envelope.kind >= OpKind::epoch_begin);
}

/// Follows the operations of all of a rank's threads in order of time.
class EpochFinder {
 public:
  explicit EpochFinder(const Rank& rank) : rank_(rank) {}

  void add(const Op& op) {
    const Envelope& envelope = rank_.envelope(op);
    if (rank_.calls[op.post].is(Call::failed)) return;
    const bool is_poll = envelope.is(Envelope::no_effect);
    Window& window = windows_[envelope.communicator];
    const auto kind = static_cast<EpochKind>(envelope.tag);
    Open& open = kind == EpochKind::exposure ? window.exposed : window.accessed;
    if (envelope.kind == OpKind::epoch_begin) {
      if (kind < EpochKind::access || kind > EpochKind::exclusive_lock) return;
      open[envelope.peer] = found.all.size();
      found.all.push_back({op.id, {}, envelope.communicator, envelope.peer, kind});
      return note(open[envelope.peer], op.post, envelope.peer);
    }
    const bool ends = envelope.kind == OpKind::epoch_end && !is_poll;
    if (envelope.peer >= 0) return act_on_one(window, op, ends);
    if (envelope.kind == OpKind::remote_access) return;
    for (const auto& [peer, epoch] : open) {
      if (peer >= 0) note(epoch, op.post, peer);
      if (peer < 0)
        for (const int32_t target : std::exchange(window.unflushed, {})) note(epoch, op.post, target);
      if (ends) found.all[epoch].closer = op.post;
    }
    if (ends) open.clear();
  }

  Epochs found;

 private:
  using Open = std::map<int32_t, size_t>;  ///< by peer
  struct Window {
    Open accessed, exposed;
    std::set<int32_t> unflushed;  ///< targets of transfers under a lock on all ranks
  };

  void note(size_t epoch, CallId call, int32_t peer) {
    found.calls.push_back({found.all[epoch].begin, call, peer});
  }

  void act_on_one(Window& window, const Op& op, bool ends) {
    const Envelope& envelope = rank_.envelope(op);
    auto open = window.accessed.find(envelope.peer);
    if (open == window.accessed.end()) open = window.accessed.find(format::no_peer);
    if (open == window.accessed.end()) return;  // between fences
    note(open->second, op.post, envelope.peer);
    if (op.done.exists() && op.done != op.post) note(open->second, op.done, envelope.peer);
    if (open->first < 0 && envelope.kind == OpKind::remote_access) window.unflushed.insert(envelope.peer);
    if (!ends || open->first < 0) return;
    found.all[open->second].closer = op.post;
    window.accessed.erase(open);
  }

  const Rank& rank_;
  std::map<uint32_t, Window> windows_;
};

}  // namespace

const Epoch* Epochs::begun_by(OpId op) const {
  const Epoch* epoch = std::ranges::lower_bound(all, op, std::less(), &Epoch::begin);
  return epoch != all.end() && epoch->begin == op ? epoch : nullptr;
}

std::span<const EpochCall> Epochs::calls_of(const Epoch& epoch) const {
  return std::ranges::equal_range(calls, epoch.begin, std::less(), &EpochCall::epoch);
}

Epochs find_epochs(const Rank& rank) {
  if (std::ranges::count(rank.envelopes, OpKind::epoch_begin, &Envelope::kind) == 0) return {};
  Column<OpId> ops;
  for (const Op& op : rank.ops)
    if (acts_on_window(rank.envelope(op))) ops.push_back(op.id);
  if (rank.threads.size() > 1)
    std::ranges::stable_sort(ops, {}, [&](OpId op) { return rank.calls[rank.ops[op].post].enter; });
  EpochFinder finder(rank);
  for (const OpId op : ops) finder.add(rank.ops[op]);
  Epochs& found = finder.found;
  std::ranges::sort(found.all, std::less(), &Epoch::begin);
  const auto order = [&](const EpochCall& row) {
    return std::pair(uint32_t{row.epoch}, rank.calls[row.call].enter);
  };
  if (!std::ranges::is_sorted(found.calls, {}, order)) std::ranges::stable_sort(found.calls, {}, order);
  return std::move(found);
}

}  // namespace rankscope
