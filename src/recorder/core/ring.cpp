#include "recorder/core/ring.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::ring {
namespace {

Mutex mutex;
OwnFile file;
uint64_t file_size;

void* map_from_file() {
  if (*file.path() == '\0') return MAP_FAILED;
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
  const char* usual = on_network_file_system(trace_folder) ? "/dev/shm" : trace_folder;
  for (const char* folder : {*chosen != '\0' ? chosen : usual, "/dev/shm", "/tmp"})
    if (file.create(folder, name, format::ring_extension, folder == trace_folder ? 0666 : 0600)) return;
}

const char* path() { return file.path(); }

format::SlotHeader* add_slot() {
  const Lock lock(mutex);
  void* memory = map_from_file();
  if (memory == MAP_FAILED)
    memory = mmap(nullptr, format::slot_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : new (memory) format::SlotHeader();
}

void remove() {
  const Lock lock(mutex);
  file.remove();
}

}  // namespace rankscope::recorder::ring
