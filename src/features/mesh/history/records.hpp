// Decodes single records of a mesh stream, whose bytes are not trusted.
#pragma once

#include <span>

#include "features/mesh/history/history.hpp"
#include "format/mesh_records.hpp"
#include "format/varint.hpp"

namespace rankscope::mesh {

/// Reals beyond it count as damage, so that their sums stay finite.
constexpr float largest_real = 1e30F;

struct Record {
  format::MeshRecord type;
  std::span<const uint8_t> fields;
};

/// None at the end, or if the record is cut short.
inline std::optional<Record> next_record(format::ByteReader& stream) {
  if (stream.at_end()) return {};
  const auto type = static_cast<format::MeshRecord>(std::min<uint64_t>(stream.number(), UINT8_MAX));
  const auto fields = stream.bytes(stream.number());
  return stream.failed() ? std::nullopt : std::optional(Record{type, fields});
}

/// A count of items that each take at least `item_size` bytes. If they cannot be there, the reader fails.
inline uint64_t read_count(format::ByteReader& reader, size_t item_size) {
  const uint64_t count = reader.number();
  if (count <= reader.remaining() / item_size) return count;
  reader.fail();
  return 0;
}

template <class Real = float>
Real read_real(format::ByteReader& reader) {
  Real value = 0;
  if (const auto field = reader.bytes(sizeof value); !field.empty())
    std::memcpy(&value, field.data(), sizeof value);
  return value;
}

/// What an `element` record says beside the id. If it is damaged, the element has no position.
struct Shape {
  int dimensions = 0;
  bool is_pinned = false;
  bool is_damaged = false;
  bool is_wide = false;
  float migration_bytes = 0;
  Point centre{}, extent{};
  size_t corner_count = 0;
  std::array<Point, 8> corners;

  double width() const { return std::ranges::max(extent); }
};

Shape read_shape(std::span<const uint8_t> fields);

}  // namespace rankscope::mesh
