// Memory for large arrays. Past a budget of private memory it comes from a scratch file, which the system
// writes out and reads back as it needs, so that a large trace slows a command and does not end it.
#pragma once

#include <cstddef>

namespace rankscope {

/// Like `realloc`, but throws when memory is short. Alignment is that of `malloc`.
void* resize_block(void* block, size_t bytes);
void* new_block(size_t bytes);
void free_block(void* block) noexcept;

/// RANKSCOPE_MEMORY, in megabytes; by default 1,000, or half of `ulimit -d` if that is less.
size_t private_memory_budget();

}  // namespace rankscope
