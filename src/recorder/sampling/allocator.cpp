// The wrappers of the allocator. A small block costs one comparison, and `free` one look into a table.
#include "recorder/core/wrap.hpp"
#include "recorder/sampling/heap.hpp"

namespace rankscope::recorder {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local volatile bool is_finding_allocator = false;

/// False within that very search, for which `dlsym` can do without memory.
bool find_allocator();

template <class Function, class... Arguments>
[[gnu::always_inline]] inline void* allocate_with(Next<Function>& next, size_t size, void* return_address,
                                                  Arguments... arguments) {
  if (next.function.load(std::memory_order_relaxed) == nullptr && !find_allocator()) [[unlikely]]
    return nullptr;
  if (size < least_followed_bytes) [[likely]]
    return next(arguments...);
  return follow_block(next(arguments...), size, return_address);
}

[[gnu::always_inline]] inline void before_freeing(const void* block) {
  if (followed_like(block).load(std::memory_order_relaxed) != 0) [[unlikely]]
    forget_block(block);
}

}  // namespace

RANKSCOPE_WRAP(void*, malloc, size_t size) {
  return allocate_with(next, size, __builtin_return_address(0), size);
}

RANKSCOPE_WRAP(void*, calloc, size_t count, size_t size) {
  return allocate_with(next, count * size, __builtin_return_address(0), count, size);
}

RANKSCOPE_WRAP(void*, realloc, void* block, size_t size) {
  before_freeing(block);
  return allocate_with(next, size, __builtin_return_address(0), block, size);
}

RANKSCOPE_WRAP(void*, aligned_alloc, size_t alignment, size_t size) {
  return allocate_with(next, size, __builtin_return_address(0), alignment, size);
}

RANKSCOPE_WRAP(void*, memalign, size_t alignment, size_t size) {
  return allocate_with(next, size, __builtin_return_address(0), alignment, size);
}

RANKSCOPE_WRAP(int, posix_memalign, void** block, size_t alignment, size_t size) {
  if (next.function.load(std::memory_order_relaxed) == nullptr) find_allocator();
  if (size < least_followed_bytes) return next(block, alignment, size);
  const int code = next(block, alignment, size);
  if (code == 0) follow_block(*block, size, __builtin_return_address(0));
  return code;
}

RANKSCOPE_WRAP(void, free, void* block) {
  // No search may begin here, since it may be `dlsym` that is freeing the text of its last error.
  if (block == nullptr || next.function.load(std::memory_order_relaxed) == nullptr) return;
  before_freeing(block);
  next(block);
}

namespace {

/// `free` comes first, since a later `dlsym` may free the text of an error.
bool find_allocator() {
  if (is_finding_allocator) return false;
  is_finding_allocator = true;
  wrapper_of_free::next.find();
  wrapper_of_malloc::next.find();
  wrapper_of_calloc::next.find();
  wrapper_of_realloc::next.find();
  is_finding_allocator = false;
  return true;
}

}  // namespace
}  // namespace rankscope::recorder
