// What an MPI call does, in values that are the same under every MPI. These numbers are in the logs.
#pragma once

#include <cstdint>

namespace rankscope {

enum class OpKind : uint8_t {
  none = 0,
  send = 1,
  receive = 2,
  probe = 3,
  barrier = 4,
  one_to_all = 5,
  all_to_one = 6,
  all_to_all = 7,
  scan = 8,
  neighbourhood = 9,
  other_collective = 10,  ///< constructors and collective I/O
  remote_access = 11,
  file_access = 12,
  epoch_begin = 13,  ///< one for each peer; the tag of this and the next is an `EpochKind`
  epoch_end = 14,
  flush = 15,
  last = flush,
};

/// The ways in which a window is open to other ranks, or another rank's window to this one.
enum class EpochKind : uint8_t {
  access = 1,       ///< from MPI_Win_start to MPI_Win_complete
  exposure = 2,     ///< from MPI_Win_post to MPI_Win_wait
  shared_lock = 3,  ///< also the end of either lock
  exclusive_lock = 4,
};

constexpr bool is_collective(OpKind kind) {
  return kind >= OpKind::barrier && kind <= OpKind::other_collective;
}

namespace format {

// A tuple's `operation` is an OpKind in the low four bits, and these flags.
constexpr int64_t kind_mask = 15;
constexpr int64_t nonblocking = 16;  ///< takes the thread's next request number
constexpr int64_t synchronous = 32;
constexpr int64_t buffered = 64;
/// Not 0 for a partitioned send or receive. Those with one envelope pair up in the order in which they were
/// made, and this is their number in that order, from 1 to 255 and round again.
constexpr int64_t partitioned = 0xff00;

// Peers below zero. The others are ranks in the operation's communicator.
constexpr int64_t no_peer = -1;
constexpr int64_t any_source = -2;
constexpr int64_t null_process = -3;
constexpr int64_t own_root = -4;  ///< MPI_ROOT on an intercommunicator

constexpr int64_t any_tag = -1;

// Communicator numbers are local to a process.
constexpr int64_t no_communicator = 0;
constexpr int64_t world_communicator = 1;

}  // namespace format
}  // namespace rankscope
