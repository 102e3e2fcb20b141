// Notes that a file is mapped into memory, after which its reads and writes are no calls.
#include <sys/mman.h>
#include <sys/syscall.h>

#include "recorder/io/wrapper.hpp"

namespace rankscope::recorder::io {
namespace {

using Map = void*(void*, size_t, int, int, int, off_t);

void* map(const Caller& caller, Next<Map>& next, void* address, size_t size, int rights, int flags, int fd,
          off_t offset) {
  // An allocator maps memory before `next` is known, and looking for it would call the allocator.
  Map* const known = next.function.load(std::memory_order_relaxed);
  if (known == nullptr)
    return reinterpret_cast<void*>(
        syscall(SYS_mmap, address, size, long{rights}, long{flags}, long{fd}, offset));
  if ((flags & MAP_ANONYMOUS) != 0 || (rights & PROT_EXEC) != 0)
    return known(address, size, rights, flags, fd, offset);
  void* mapping = nullptr;
  on_descriptor(caller, IoLayer::posix, IoAction::other, fd, [&] {
    mapping = known(address, size, rights, flags, fd, offset);
    return mapping == MAP_FAILED ? -1 : 0;
  });
  return mapping;
}

}  // namespace

#define MAP(name)                                                                                        \
  RANKSCOPE_WRAP(void*, name, void* address, size_t size, int rights, int flags, int fd, off_t offset) { \
    return map(RANKSCOPE_CALLER("mmap"), next, address, size, rights, flags, fd, offset);                \
  }
MAP(mmap)
MAP(mmap64)

}  // namespace rankscope::recorder::io
