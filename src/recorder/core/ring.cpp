#include "recorder/core/ring.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::ring {
namespace {

Mutex mutex;
OwnFile file(SIGXCPU);
uint64_t file_size;
std::atomic<uint32_t> file_slots, memory_slots;
std::atomic<bool> in_trace, is_removed;

void* map_from_file() {
  if (*file.path() == '\0' || is_removed) return MAP_FAILED;
  const int descriptor = file.descriptor_for(file_size + format::slot_size);
  const auto offset = static_cast<off_t>(file_size);
  // Without reserved blocks, a full disk would turn a store into SIGBUS.
  if (descriptor < 0 || posix_fallocate(descriptor, offset, format::slot_size) != 0) return MAP_FAILED;
  file_size += format::slot_size;
  return mmap(nullptr, format::slot_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
}

}  // namespace

void create(const char* trace_folder, const char* name) {
  const char* chosen = format::first_variable({format::ring_variable});
  const char* usual = on_network_file_system(trace_folder) ? format::usual_ring_folder : trace_folder;
  for (const char* folder : {*chosen != '\0' ? chosen : usual, format::usual_ring_folder, "/tmp"}) {
    const bool is_trace = std::strcmp(folder, trace_folder) == 0;
    if (!file.create(folder, name, format::ring_extension, is_trace ? 0666 : 0600)) continue;
    in_trace = is_trace;
    is_removed = false;
    return;
  }
}

bool lock_and_label(const char* log) {
  if (in_trace || *file.path() == '\0') return false;
  format::RingLabel label;
  std::snprintf(label.log.data(), label.log.size(), "%s", log);
  const int descriptor = file.descriptor_for(sizeof label);
  file_size = format::slot_size;
  // The lock lasts as long as the file is mapped, whatever the program does with descriptors.
  return descriptor >= 0 && TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) == 0 &&
         pwrite(descriptor, &label, sizeof label, 0) == sizeof label;
}

const char* path() { return file.path(); }

format::SlotHeader* add_slot() {
  const Lock lock(mutex);
  void* memory = map_from_file();
  const bool is_in_file = memory != MAP_FAILED;
  if (!is_in_file)
    memory = mmap(nullptr, format::slot_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  auto* slot = new (memory) format::SlotHeader();
  ++(is_in_file ? file_slots : memory_slots);
  return slot;
}

uint32_t slots_in_file() { return file_slots; }
uint32_t slots_in_memory() { return memory_slots; }

bool is_in_trace() { return in_trace && memory_slots == 0; }

void remove() {
  if (!is_removed.exchange(true)) unlink(file.path());
}

}  // namespace rankscope::recorder::ring
