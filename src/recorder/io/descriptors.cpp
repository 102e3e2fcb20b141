#include "recorder/io/descriptors.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "recorder/io/file_names.hpp"

namespace rankscope::recorder::io {
namespace {

std::atomic<unsigned> highest_descriptor;

uint32_t remember_descriptor(int descriptor, uint32_t file) {
  for (unsigned seen = highest_descriptor; seen < static_cast<unsigned>(descriptor);)
    highest_descriptor.compare_exchange_weak(seen, descriptor);
  descriptors[descriptor].stream_position = 0;
  descriptors[descriptor].file = file != no_file ? file : Descriptor::left_out;
  return file;
}

}  // namespace

std::optional<int64_t> end_if_appending(int descriptor) {
  struct stat about{};
  if ((fcntl(descriptor, F_GETFL) & O_APPEND) == 0 || fstat(descriptor, &about) != 0) return std::nullopt;
  return about.st_size;
}

uint32_t look_up_descriptor(int descriptor, const Caller& caller) {
  const Busy busy;
  const Party party = party_of(caller);
  if (party == Party::recorder || is_vfork_child()) return no_file;
  // Standard output and its like are the user's, though MPI may be the first to use them.
  constexpr int standard_streams = 3;
  errno = 0;
  const uint32_t file = descriptor < standard_streams ? file_behind(descriptor, Party::user)
                                                      : file_behind(descriptor, party, Opening::unseen);
  return errno == EBADF ? no_file : remember_descriptor(descriptor, file);
}

uint32_t adopt_descriptor(int descriptor, Party party) {
  if (static_cast<size_t>(descriptor) >= descriptors.size()) return no_file;
  const Busy busy;
  return remember_descriptor(descriptor, file_behind(descriptor, party));
}

void forget_descriptors(unsigned first, unsigned last) {
  for (unsigned descriptor = first; descriptor <= std::min(last, highest_descriptor.load()); ++descriptor)
    forget_descriptor(static_cast<int>(descriptor));
}

}  // namespace rankscope::recorder::io
