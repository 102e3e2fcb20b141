// A rank's epochs of one-sided communication, and the calls that act in each, read off its operations.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// One for each peer: a start or post on a group of three begins three.
struct Epoch {
  OpId begin;     ///< linked, but for a lock, to that of the peer's matching epoch
  CallId closer;  ///< the call that ends it, which may not have returned; none if it stays open
  CommId window;
  int32_t peer = format::no_peer;  ///< none for a lock on all ranks
  EpochKind kind{};

  bool is_lock() const { return kind >= EpochKind::shared_lock; }
};

/// A call that may block for an epoch's sake: it begins, flushes, polls or ends it, or moves data in it.
struct EpochCall {
  OpId epoch;  ///< its `begin`
  CallId call;
  int32_t peer;  ///< that the call has business with; none if it locks all ranks
};

struct Epochs {
  Column<Epoch> all;        ///< by `begin`
  Column<EpochCall> calls;  ///< by epoch, then time

  /// Null if that operation begins none.
  const Epoch* begun_by(OpId op) const;
  std::span<const EpochCall> calls_of(const Epoch& epoch) const;
};

/// Costs a pass over the rank's envelopes if it has no epoch.
Epochs find_epochs(const Rank& rank);

/// Can they not hold their locks at the same time? Both are locks on one window.
inline bool conflict(const Epoch& a, const Epoch& b) {
  return (a.kind == EpochKind::exclusive_lock || b.kind == EpochKind::exclusive_lock) &&
         (a.peer == b.peer || a.peer == format::no_peer || b.peer == format::no_peer);
}

}  // namespace rankscope
