// Writes the records of format/fault_records.hpp. The caller locks.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "format/fault_records.hpp"
#include "format/varint.hpp"
#include "recorder/core/stream.hpp"

namespace rankscope::recorder {

inline void write_fault_record(Stream& stream, format::FaultRecord type,
                               std::initializer_list<uint64_t> numbers, std::string_view text = {}) {
  std::array<uint8_t, 8 * format::max_varint_size> fields;
  uint8_t* end = fields.data();
  for (const uint64_t number : numbers) end = format::put(end, number);
  const size_t size = end - fields.data() + text.size();
  uint8_t* out = stream.reserve(2 * format::max_varint_size + size);
  out = format::put(format::put(out, static_cast<uint64_t>(type)), size);
  stream.advance(std::ranges::copy(text, std::copy(fields.data(), end, out)).out);
  stream.settle();
}

inline uint64_t step_to(uint64_t value, uint64_t& last) {
  return format::zigzag(static_cast<int64_t>(value - std::exchange(last, value)));
}

}  // namespace rankscope::recorder
