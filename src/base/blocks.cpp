#include "base/blocks.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/scratch_file.hpp"

namespace rankscope {
namespace {

/// Smaller blocks are neither counted nor moved to the file.
constexpr size_t smallest_counted = size_t{8} << 10;

std::atomic<int64_t> private_bytes;

int64_t counted_size(void* block) {
  const size_t size = block != nullptr ? malloc_usable_size(block) : 0;
  return size >= smallest_counted ? static_cast<int64_t>(size) : 0;
}

bool is_over_budget(int64_t more) {
  return private_bytes + more > static_cast<int64_t>(private_memory_budget());
}

/// Page faults would otherwise take as long as decoding. The advice covers whole pages, so that the block
/// stays one mapping, which realloc can move without copying.
void ask_for_huge_pages(void* block, size_t bytes) {
  constexpr size_t large = size_t{4} << 20;
  if (bytes < large) return;
  const size_t lead = reinterpret_cast<uintptr_t>(block) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(block) - lead, lead + bytes, MADV_HUGEPAGE);
}

void* resize_private(void* block, size_t bytes) {
  const int64_t before = counted_size(block);
  void* resized = std::realloc(block, std::max<size_t>(bytes, 1));
  if (resized == nullptr) return nullptr;
  if (const int64_t change = counted_size(resized) - before; change != 0) private_bytes += change;
  ask_for_huge_pages(resized, bytes);
  return resized;
}

void* move_block(void* block, void* to, size_t bytes) {
  if (to == nullptr || block == nullptr) return to;
  std::memcpy(to, block,
              std::min(bytes, scratch::holds(block) ? scratch::size_of(block) : malloc_usable_size(block)));
  free_block(block);
  return to;
}

}  // namespace

void* resize_block(void* block, size_t bytes) {
  const bool was_in_file = scratch::holds(block);
  if (was_in_file && scratch::extend(block, bytes)) return block;
  void* resized = nullptr;
  if (bytes >= smallest_counted &&
      (was_in_file || is_over_budget(static_cast<int64_t>(bytes) - counted_size(block))))
    resized = move_block(block, scratch::allocate(bytes), bytes);
  // With no room on the disk, memory may still do.
  if (resized == nullptr)
    resized =
        was_in_file ? move_block(block, resize_private(nullptr, bytes), bytes) : resize_private(block, bytes);
  if (resized == nullptr) throw std::bad_alloc();
  return resized;
}

void* new_block(size_t bytes) {
  // malloc rounds sizes up, so only what is well below the limit is sure not to count.
  void* block = bytes < smallest_counted / 2 ? std::malloc(std::max<size_t>(bytes, 1)) : nullptr;
  return block != nullptr ? block : resize_block(nullptr, bytes);
}

void free_block(void* block) noexcept {
  if (scratch::holds(block)) return scratch::release(block);
  if (const int64_t size = counted_size(block); size > 0) private_bytes -= size;
  std::free(block);
}

size_t private_memory_budget() {
  static const size_t budget = [] {
    constexpr size_t megabyte = 1'000'000;
    // This runs inside operator new, so it can neither allocate nor throw.
    if (const char* text = std::getenv("RANKSCOPE_MEMORY"); text != nullptr && *text != '\0') {
      char* unit = nullptr;
      const size_t asked = std::min<size_t>(std::strtoull(text, &unit, 10), UINT32_MAX);
      const auto is = [&](const char* name) {
        return *text >= '0' && *text <= '9' && strcasecmp(unit, name) == 0;
      };
      if (is("") || is("M") || is("MB")) return asked * megabyte;
      if (is("G") || is("GB")) return asked * 1000 * megabyte;
      std::fputs("warning: RANKSCOPE_MEMORY is ignored; give a whole number of MB or GB, such as 500 or 4G\n",
                 stderr);
    }
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_DATA, &limit);
    return std::min<size_t>(1000 * megabyte, limit.rlim_cur / 2);
  }();
  return budget;
}

}  // namespace rankscope
