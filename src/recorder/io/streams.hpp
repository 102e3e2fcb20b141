// What the wrappers of stdio share. A stream's position is asked once after each seek, and then counted on.
#pragma once

#include <stdio_ext.h>

#include <cstdio>

#include "recorder/io/wrapper.hpp"

namespace rankscope::recorder::io {

/// Below zero for a stream in memory. Unlike `fileno`, it leaves errno alone.
inline int descriptor_of(const FILE* stream) { return stream != nullptr ? stream->_fileno : -1; }

inline void forget_position(const FILE* stream) {
  const auto descriptor = static_cast<size_t>(descriptor_of(stream));
  if (descriptor < descriptors.size() && descriptors[descriptor].stream_position != 0)
    descriptors[descriptor].stream_position = 0;
}

inline int64_t ask_position(FILE* stream, IoAction action) {
  const Busy busy;
  // A stream that appends does not move to the end before it has written.
  const auto end = action == IoAction::write ? end_if_appending(descriptor_of(stream)) : std::nullopt;
  return end ? *end + static_cast<int64_t>(__fpending(stream)) : ftello(stream);
}

/// For `bytes_of` to give where only the change of position tells.
constexpr int64_t as_far_as_it_went = -1;

/// `bytes_of` turns the result of `real` into the bytes that it moved.
template <class Real, class BytesOf>
auto stream_transfer(const Caller& caller, IoAction action, FILE* stream, const Real& real,
                     const BytesOf& bytes_of) {
  const int descriptor = descriptor_of(stream);
  const uint32_t file = file_to_transfer(descriptor, caller);
  if (file == no_file) return real();
  std::atomic<int64_t>& position = descriptors[descriptor].stream_position;
  const int64_t known = position.load(std::memory_order_relaxed);
  const int64_t offset = known > 0 ? known - 1 : ask_position(stream, action);
  Watch watch(caller, IoLayer::stdio, action, file, offset, false);
  const auto result = real();
  watch.stop();
  int64_t bytes = bytes_of(result);
  if (bytes == as_far_as_it_went)
    bytes = offset >= 0 ? std::max<int64_t>(0, ask_position(stream, action) - offset) : 0;
  watch.call.bytes = bytes;
  position.store(offset >= 0 ? offset + bytes + 1 : 0, std::memory_order_relaxed);
  watch.write(bytes == 0 && ferror_unlocked(stream) != 0);
  return result;
}

}  // namespace rankscope::recorder::io
