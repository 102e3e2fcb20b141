// Puts the standard containers under the same budget of memory as columns. Sanitizers keep their own `new`.
#include <new>

#include "base/blocks.hpp"

#ifndef RANKSCOPE_SANITIZED
void* operator new(size_t bytes) { return rankscope::new_block(bytes); }
void operator delete(void* block) noexcept { rankscope::free_block(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { rankscope::free_block(block); }
#endif
