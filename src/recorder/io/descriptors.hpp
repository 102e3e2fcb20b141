// Which file each descriptor is. One that was inherited or duplicated is looked up at its first use.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "recorder/io/callers.hpp"
#include "recorder/io/file_names.hpp"
#include "recorder/io/io_log.hpp"
#include "recorder/io/mode.hpp"

namespace rankscope::recorder::io {

struct Descriptor {
  static constexpr uint32_t left_out = UINT32_MAX;

  std::atomic<uint32_t> file;       ///< `no_file` until it is looked up
  std::atomic<bool> never_appends;  ///< false if that must be asked
  /// 1 + where the stdio stream on it stands; 0 if that must be asked.
  std::atomic<int64_t> stream_position;
};

inline std::array<Descriptor, 65536> descriptors;

uint32_t look_up_descriptor(int descriptor, const Caller& caller);

/// `no_file` if calls on it are not to be recorded now.
inline uint32_t file_of(int descriptor, const Caller& caller) {
  if (!is_watching() || static_cast<size_t>(descriptor) >= descriptors.size()) return no_file;
  const uint32_t file = descriptors[descriptor].file.load(std::memory_order_relaxed);
  if (file == Descriptor::left_out) return no_file;
  return file != no_file ? file : look_up_descriptor(descriptor, caller);
}

/// As `file_of`, for a read or write. The recorder moves no data through the program's descriptors, so such a
/// call during its work comes from a signal handler.
inline uint32_t file_to_transfer(int descriptor, const Caller& caller) {
  if (is_watching()) [[likely]]
    return file_of(descriptor, caller);
  if (mode.load(std::memory_order_relaxed) == Mode::off ||
      static_cast<size_t>(descriptor) >= descriptors.size())
    return no_file;
  const uint32_t file = descriptors[descriptor].file;
  if (file != no_file && file != Descriptor::left_out) count_interrupting_call();
  return no_file;
}

/// For a descriptor that was just opened, by `name` if that is not null.
uint32_t adopt_descriptor(int descriptor, Party party, const GivenName* name = nullptr);

/// Always safe, since it only makes the next use ask the kernel.
inline void forget_descriptor(int descriptor) {
  if (static_cast<size_t>(descriptor) >= descriptors.size() || descriptors[descriptor].file == no_file)
    return;
  descriptors[descriptor].file = no_file;
  descriptors[descriptor].stream_position = 0;
}

void forget_descriptors(unsigned first, unsigned last);

/// The size of the file, if all writes to the descriptor go to its end.
std::optional<int64_t> end_if_appending(int descriptor);

/// After a descriptor was set to append, and so were its unknown duplicates.
void forget_who_appends();

}  // namespace rankscope::recorder::io
