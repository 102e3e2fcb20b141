// Blocks of memory in one mapped file that has no name, in TMPDIR or /var/tmp. Any thread may call these.
#pragma once

#include <cstddef>

namespace rankscope::scratch {

/// Null if the file cannot be made, or the disk is full.
void* allocate(size_t bytes);
/// Whether the block has that size now, where it is.
bool extend(void* block, size_t bytes);
void release(void* block) noexcept;

bool holds(const void* block) noexcept;
size_t size_of(const void* block);

}  // namespace rankscope::scratch
