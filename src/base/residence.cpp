#include "base/residence.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <mutex>
#include <thread>

namespace rankscope {
namespace {

struct CommonFiles {
  struct Mapped {
    std::weak_ptr<MappedFile> file;
    size_t whole = 0;  ///< its size with those that were mapped with it
  };
  struct InUse {
    std::vector<std::shared_ptr<MappedFile>> files;
    size_t largest = 0;
  };

  std::mutex mutex;
  std::vector<Mapped> mapped;

  InUse in_use() {
    const std::lock_guard lock(mutex);
    InUse found;
    for (const auto& [file, whole] : mapped)
      if (auto alive = file.lock()) {
        found.files.push_back(std::move(alive));
        found.largest = std::max(found.largest, whole);
      }
    return found;
  }
};

/// Never destroyed, since the thread outlives `main`.
CommonFiles& common_files() {
  static auto* const only = new CommonFiles;
  return *only;
}

size_t resident_in_files() {
  size_t all = 0, resident = 0, of_files = 0;
  std::ifstream("/proc/self/statm") >> all >> resident >> of_files;
  return of_files * sysconf(_SC_PAGESIZE);
}

void watch_residence(size_t members) {
  using namespace std::chrono;
  constexpr size_t negligible = size_t{32} << 20;
  size_t others = 0;  // such as libraries and the scratch file
  for (nanoseconds pause{};; std::this_thread::sleep_for(std::max<nanoseconds>(pause, 5ms))) {
    pause = {};
    const auto [files, largest] = common_files().in_use();
    if (resident_in_files() < others + std::max(largest / members, negligible)) continue;
    timespec before{}, after{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    for (const auto& file : files)
      madvise(const_cast<uint8_t*>(file->bytes().data()), file->bytes().size(), MADV_DONTNEED);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
    others = resident_in_files();
    // Mapping them again takes about as long, so this bounds the cost if all are needed at once.
    pause = 20 * (std::chrono::seconds(after.tv_sec - before.tv_sec) +
                  nanoseconds(after.tv_nsec - before.tv_nsec));
  }
}

}  // namespace

std::vector<std::shared_ptr<MappedFile>> map_in_common(std::span<const Path> paths) {
  std::vector<std::shared_ptr<MappedFile>> files;
  size_t whole = 0;
  for (const Path& path : paths)
    whole += files.emplace_back(std::make_shared<MappedFile>(path))->bytes().size();
  const std::lock_guard lock(common_files().mutex);
  std::erase_if(common_files().mapped, [](const auto& other) { return other.file.expired(); });
  for (const auto& file : files) common_files().mapped.push_back({file, whole});
  return files;
}

void hold_only_own_share(size_t members) {
  if (members > 1) std::thread(watch_residence, members).detach();
}

}  // namespace rankscope
