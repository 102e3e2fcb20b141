#include "recorder/sampling/snapshot.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace rankscope::recorder {

size_t read_memory(uintptr_t address, std::span<uint8_t> into) {
  // A read stops only between pieces, so there is one for each page.
  constexpr size_t page = 4096;
  std::array<iovec, snapshot_stack_size / page + 1> pieces{};
  size_t count = 0;
  for (size_t done = 0; done < into.size() && count < pieces.size(); done += pieces[count++].iov_len)
    pieces[count] = {reinterpret_cast<void*>(address + done),
                     std::min(page - (address + done) % page, into.size() - done)};
  const iovec target{into.data(), into.size()};
  return std::max<ssize_t>(0, process_vm_readv(getpid(), &target, 1, pieces.data(), count, 0));
}

}  // namespace rankscope::recorder
