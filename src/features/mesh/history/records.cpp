#include "features/mesh/history/records.hpp"

#include <cmath>

namespace rankscope::mesh {
namespace {

bool is_known_shape(uint64_t dimensions, uint64_t corners) {
  if (dimensions == 2) return corners == 0 || corners == 3 || corners == 4;
  return dimensions == 3 && (corners == 0 || (corners >= 4 && corners <= 6) || corners == 8);
}

Point read_point(format::ByteReader& reader, const Shape& shape) {
  Point point{};
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    point[axis] = shape.is_wide ? read_real<double>(reader) : read_real(reader);
    if (std::isnan(point[axis]) || std::abs(point[axis]) > largest_real) reader.fail();
  }
  return point;
}

void read_corners(format::ByteReader& reader, Shape& shape) {
  const auto corners = std::span(shape.corners).first(shape.corner_count);
  for (Point& corner : corners) corner = read_point(reader, shape);
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    double low = corners[0][axis], high = low, sum = 0;
    for (const Point& corner : corners) {
      low = std::min(low, corner[axis]);
      high = std::max(high, corner[axis]);
      sum += corner[axis];
    }
    shape.centre[axis] = sum / static_cast<double>(corners.size());
    shape.extent[axis] = high - low;
  }
}

}  // namespace

Shape read_shape(std::span<const uint8_t> fields) {
  format::ByteReader reader(fields);
  Shape shape;
  if (fields.empty()) return shape;
  reader.number();
  const uint64_t dimensions = reader.number();
  const uint64_t flags = reader.number();
  shape.is_pinned = (flags & format::pinned_element) != 0;
  shape.is_wide = (flags & format::wide_element) != 0;
  shape.migration_bytes = static_cast<float>(reader.number());
  if (dimensions == 0 && !reader.failed()) return shape;
  shape.corner_count = reader.number();
  if (is_known_shape(dimensions, shape.corner_count)) {
    shape.dimensions = static_cast<int>(dimensions);
    if (shape.corner_count > 0) {
      read_corners(reader, shape);
    } else {
      shape.centre = read_point(reader, shape);
      shape.extent = read_point(reader, shape);
      for (double& side : shape.extent) side = std::abs(side);
    }
    if (!reader.failed()) return shape;
  }
  return {.is_pinned = shape.is_pinned, .is_damaged = true, .migration_bytes = shape.migration_bytes};
}

}  // namespace rankscope::mesh
