#include "recorder/io/descriptors.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <span>

namespace rankscope::recorder::io {
namespace {

std::atomic<unsigned> highest_descriptor;

uint32_t remember_descriptor(int descriptor, uint32_t file) {
  for (unsigned seen = highest_descriptor; seen < static_cast<unsigned>(descriptor);)
    highest_descriptor.compare_exchange_weak(seen, descriptor);
  descriptors[descriptor].stream_position.store(0, std::memory_order_relaxed);
  descriptors[descriptor].never_appends.store(false, std::memory_order_relaxed);
  descriptors[descriptor].file.store(file != no_file ? file : Descriptor::left_out,
                                     std::memory_order_release);
  return file;
}

}  // namespace

std::optional<int64_t> end_if_appending(int descriptor) {
  std::atomic<bool>& never = descriptors[descriptor].never_appends;
  if (never.load(std::memory_order_relaxed)) return std::nullopt;
  never = (fcntl(descriptor, F_GETFL) & O_APPEND) == 0;
  struct stat about{};
  if (never || fstat(descriptor, &about) != 0) return std::nullopt;
  return about.st_size;
}

void forget_who_appends() {
  for (Descriptor& descriptor : std::span(descriptors).first(highest_descriptor + 1))
    descriptor.never_appends = false;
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

uint32_t adopt_descriptor(int descriptor, Party party, const GivenName* name) {
  if (static_cast<size_t>(descriptor) >= descriptors.size()) return no_file;
  const Busy busy;
  return remember_descriptor(descriptor, name != nullptr ? file_opened_as(*name, descriptor, party)
                                                         : file_behind(descriptor, party));
}

void forget_descriptors(unsigned first, unsigned last) {
  for (unsigned descriptor = first; descriptor <= std::min(last, highest_descriptor.load()); ++descriptor)
    forget_descriptor(static_cast<int>(descriptor));
}

}  // namespace rankscope::recorder::io
