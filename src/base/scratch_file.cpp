#include "base/scratch_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace rankscope::scratch {
namespace {

constexpr size_t granule = 4096;
constexpr size_t growth = size_t{64} << 20;

std::atomic<uintptr_t> first_address;
std::atomic<size_t> mapped_size;

size_t rounded(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

int open_nameless_file() {
  const char* const chosen = std::getenv("TMPDIR");
  for (const char* folder : {chosen, "/var/tmp", "/tmp"}) {
    if (folder == nullptr || *folder == '\0') continue;
    std::string name = std::string(folder) + "/rankscope-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0 && folder == chosen)
      std::fprintf(stderr, "warning: TMPDIR cannot take the scratch file (%s); trying /var/tmp and /tmp\n",
                   std::strerror(errno));
    if (descriptor < 0) continue;
    unlink(name.c_str());
    return descriptor;
  }
  return -1;
}

/// All of its addresses are mapped at once, since a mapping for each block would pass vm.max_map_count. The
/// maps' own nodes are too small to come from here.
class File {
 public:
  File() : descriptor_(open_nameless_file()) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    for (size_t size = size_t{1} << 40; descriptor_ >= 0 && size >= growth; size /= 2) {
      void* mapping = size <= limit.rlim_cur
                          ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0)
                          : MAP_FAILED;
      if (mapping == MAP_FAILED) continue;
      madvise(mapping, size, MADV_HUGEPAGE);
      madvise(mapping, size, MADV_DONTDUMP);
      start_ = static_cast<char*>(mapping);
      first_address = reinterpret_cast<uintptr_t>(mapping);
      mapped_size = size;
      break;
    }
  }

  void* allocate(size_t size) {
    const std::lock_guard lock(mutex_);
    if (gaps_by_size_.lower_bound({size, 0}) == gaps_by_size_.end() && !grow(size)) return nullptr;
    const size_t position = gaps_by_size_.lower_bound({size, 0})->second;
    take(position, size);
    blocks_[position] = size;
    return start_ + position;
  }

  bool extend(const void* block, size_t size) {
    const std::lock_guard lock(mutex_);
    size_t& held = blocks_.at(position_of(block));
    if (size <= held) return true;
    const size_t end = position_of(block) + held;
    const size_t gap = gaps_.contains(end) ? gaps_[end] : 0;
    if (gap < size - held && (end + gap != file_size_ || !grow(size - held - gap))) return false;
    take(end, size - held);
    held = size;
    return true;
  }

  void release(const void* block) {
    const std::lock_guard lock(mutex_);
    add_gap(position_of(block), blocks_.extract(position_of(block)).mapped());
  }

  size_t size_of(const void* block) {
    const std::lock_guard lock(mutex_);
    return blocks_.at(position_of(block));
  }

 private:
  size_t position_of(const void* block) const { return static_cast<const char*>(block) - start_; }

  /// The space is reserved on the disk, so that a full one cannot become SIGBUS.
  bool grow(size_t needed) {
    const size_t size = rounded(needed, growth);
    if (size > mapped_size - file_size_ ||
        posix_fallocate(descriptor_, static_cast<off_t>(file_size_), static_cast<off_t>(size)) != 0)
      return false;
    add_gap(file_size_, size);
    file_size_ += size;
    return true;
  }

  size_t remove_gap(size_t position) {
    const size_t size = gaps_.extract(position).mapped();
    gaps_by_size_.erase({size, position});
    return size;
  }

  /// From the front of the gap at `position`.
  void take(size_t position, size_t size) {
    if (const size_t gap = remove_gap(position); gap > size) add_gap(position + size, gap - size);
  }

  void add_gap(size_t position, size_t size) {
    if (gaps_.contains(position + size)) size += remove_gap(position + size);
    if (const auto after = gaps_.lower_bound(position); after != gaps_.begin()) {
      const auto [before, length] = *std::prev(after);
      if (before + length == position) {
        position = before;
        size += remove_gap(position);
      }
    }
    gaps_[position] = size;
    gaps_by_size_.emplace(size, position);
  }

  std::mutex mutex_;
  int descriptor_;
  char* start_ = nullptr;
  size_t file_size_ = 0;
  std::map<size_t, size_t> blocks_, gaps_;  // sizes by position
  std::set<std::pair<size_t, size_t>> gaps_by_size_;
};

/// Never destroyed, since other static objects may hold its blocks.
File& file() {
  static File* const only = new File;
  return *only;
}

}  // namespace

void* allocate(size_t bytes) {
  return bytes < SIZE_MAX / 2 ? file().allocate(rounded(bytes, granule)) : nullptr;
}
bool extend(void* block, size_t bytes) {
  return bytes < SIZE_MAX / 2 && file().extend(block, rounded(bytes, granule));
}
void release(void* block) noexcept { file().release(block); }

bool holds(const void* block) noexcept {
  const size_t size = mapped_size.load(std::memory_order_acquire);
  return reinterpret_cast<uintptr_t>(block) - first_address.load(std::memory_order_relaxed) < size;
}

size_t size_of(const void* block) { return file().size_of(block); }

}  // namespace rankscope::scratch
