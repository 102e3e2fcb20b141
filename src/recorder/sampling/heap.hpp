// The large blocks of the heap, each with the stack that allocated it.
//
// Without --faults, a block is written only once it has lived to a beat or has helped to set a new peak. So a
// loop that allocates and frees adds nothing to the log.
#pragma once

#include <array>
#include <atomic>

#include "recorder/core/support.hpp"

namespace rankscope::recorder {

/// No smaller block is ever followed. It is the limit with --faults.
constexpr size_t least_followed_bytes = size_t{16} << 10;

/// How many followed blocks have each hash of an address, which spares nearly every `free` a lock.
constexpr int followed_hash_bits = 13;
inline std::array<std::atomic<uint32_t>, size_t{1} << followed_hash_bits> followed_blocks;
inline std::atomic<uint32_t>& followed_like(const void* block) {
  return followed_blocks[spread(reinterpret_cast<uintptr_t>(block), followed_hash_bits)];
}

/// Gives the block, which may be null.
void* follow_block(void* block, size_t size, void* return_address);
/// Before it is freed.
void forget_block(const void* block);

/// For each beat.
void update_heap(bool to_log);

}  // namespace rankscope::recorder
