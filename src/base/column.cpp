#include "base/column.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace rankscope {

void* resize_block(void* block, size_t bytes) {
  void* resized = std::realloc(block, bytes);
  if (resized == nullptr) throw std::bad_alloc();
  // Page faults would otherwise take as long as decoding. The advice covers whole pages, so that the
  // block stays one mapping, which realloc can move without copying.
  constexpr size_t large = size_t{8} << 20;
  if (bytes >= large) {
    const size_t lead = reinterpret_cast<uintptr_t>(resized) % sysconf(_SC_PAGESIZE);
    madvise(static_cast<char*>(resized) - lead, lead + bytes, MADV_HUGEPAGE);
  }
  return resized;
}

}  // namespace rankscope
