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
  std::mutex mutex;
  std::vector<std::weak_ptr<MappedFile>> mapped;

  std::vector<std::shared_ptr<MappedFile>> in_use() {
    const std::lock_guard lock(mutex);
    std::vector<std::shared_ptr<MappedFile>> files;
    for (const auto& file : mapped)
      if (auto alive = file.lock()) files.push_back(std::move(alive));
    return files;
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
    const auto files = common_files().in_use();
    size_t largest = 0;
    for (const auto& file : files) largest = std::max(largest, file->bytes().size());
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

std::shared_ptr<MappedFile> map_in_common(const Path& path) {
  auto file = std::make_shared<MappedFile>(path);
  const std::lock_guard lock(common_files().mutex);
  std::erase_if(common_files().mapped, [](const auto& other) { return other.expired(); });
  common_files().mapped.push_back(file);
  return file;
}

void hold_only_own_share(size_t members) {
  if (members > 1) std::thread(watch_residence, members).detach();
}

}  // namespace rankscope
