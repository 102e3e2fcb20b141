#include "interchange/otf2/chunks.hpp"

#include <algorithm>
#include <array>

namespace rankscope::otf2 {
namespace {

constexpr uint8_t end_of_chunk = 0, end_of_file = 2, chunk_header = 3, timestamp = 5, attribute_list = 6;
constexpr uint8_t little_endian = 0x42;
constexpr size_t header_size = 18;  // its type, the byte order, and the numbers of its first and last events

uint64_t number_at(std::span<const uint8_t> chunk, size_t position) {
  uint64_t number = 0;
  for (size_t i = 0; i < 8; ++i)
    number = number << 8 | chunk[position + (chunk[1] == little_endian ? 7 - i : i)];
  return number;
}

/// These events are one compressed number, whose first byte is its length, or 255 alone for "undefined".
bool is_one_number(uint8_t type) {
  constexpr std::array<uint8_t, 10> types = {12, 13, 16, 17, 20, 21, 24, 28, 29, 30};
  return std::ranges::binary_search(types, type);
}

/// More than the chunk has left, if the record is cut.
uint64_t record_size(std::span<const uint8_t> chunk, size_t at, Records records) {
  if (records == Records::events && chunk[at] == timestamp) return 9;
  if (chunk.size() - at < 2) return 2;
  if (chunk[at + 1] != UINT8_MAX) return 2 + chunk[at + 1];
  if (records == Records::events && is_one_number(chunk[at])) return 2;
  return 10 + (chunk.size() - at < 10 ? 0 : std::min<uint64_t>(number_at(chunk, at + 2), chunk.size()));
}

}  // namespace

Extent measure_records(std::span<const uint8_t> file, uint64_t chunk_size, Records records) {
  if (file.size() < header_size) return {};
  size_t start = (file.size() - header_size) / chunk_size * chunk_size;
  while (start > 0 && file[start] != chunk_header) start -= chunk_size;
  const auto chunk = file.subspan(start, std::min(chunk_size, file.size() - start));
  if (chunk.size() < header_size || chunk[0] != chunk_header) return {};
  uint64_t events = std::max<uint64_t>(number_at(chunk, 2), 1) - 1;
  size_t at = header_size;
  while (at < chunk.size() && chunk[at] != end_of_chunk && chunk[at] != end_of_file) {
    const uint64_t size = record_size(chunk, at, records);
    if (size > chunk.size() - at) break;
    events += chunk[at] > attribute_list ? 1 : 0;
    at += size;
  }
  return {at < chunk.size() && chunk[at] == end_of_file, start + at, events};
}

}  // namespace rankscope::otf2
