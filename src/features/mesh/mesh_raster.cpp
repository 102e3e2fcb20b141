// Each element is the meeting of some half-spaces, and so is the slice. A pixel's ray is clipped by them all.
#include "features/mesh/mesh_raster.hpp"

#include <cmath>
#include <numbers>
#include <span>

#include "base/parallel.hpp"

namespace rankscope::server {
namespace {

using Vector3 = std::array<double, 3>;

Vector3 minus3(const Vector3& a, const Vector3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
double dot3(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector3 cross3(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The points p of the picture's space with normal . p <= offset. The normal's length is 1.
struct HalfSpace {
  Vector3 normal;
  double offset;
};

/// From the mesh's space to the picture's: right, down and away, all in pixels.
struct MeshProjection {
  std::array<Vector3, 3> rows{{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
  Vector3 middle{}, shift{};
  double scale = 1;

  MeshProjection(const MeshShape& shape, const MeshCamera& camera) {
    const Vector3 size = minus3(shape.high, shape.low);
    for (size_t axis = 0; axis < 3; ++axis) middle[axis] = shape.low[axis] + size[axis] / 2;
    double per_pixel = std::max(size[0] / camera.width, size[1] / camera.height) * 1.04;
    if (shape.graph.dimensions == 3) {
      const double yaw = camera.yaw * std::numbers::pi / 180;
      const double pitch = camera.pitch * std::numbers::pi / 180;
      rows[0] = {std::cos(yaw), std::sin(yaw), 0};
      rows[2] = {-std::sin(yaw) * std::cos(pitch), std::cos(yaw) * std::cos(pitch), -std::sin(pitch)};
      rows[1] = cross3(rows[2], rows[0]);
      per_pixel = std::sqrt(dot3(size, size)) / std::min(camera.width, camera.height);
    }
    scale = camera.zoom / (per_pixel > 0 ? per_pixel : 1);
    shift = {camera.width / 2.0 + camera.pan_x * camera.height, (0.5 + camera.pan_y) * camera.height, 0};
  }

  Vector3 operator()(const mesh::Point& point) const {
    const Vector3 from = minus3(point, middle);
    return {dot3(rows[0], from) * scale + shift[0], dot3(rows[1], from) * scale + shift[1],
            dot3(rows[2], from) * scale};
  }
  Vector3 direction(size_t axis) const { return {rows[0][axis], rows[1][axis], rows[2][axis]}; }
};

/// Corners in VTK's order. A triangle repeats its first.
using CellFace = std::array<uint8_t, 4>;

std::span<const CellFace> faces_of_cell(size_t corners) {
  static const std::array<std::vector<CellFace>, 5> faces = {
      {{{0, 1, 2, 0}, {0, 1, 3, 0}, {1, 2, 3, 1}, {0, 2, 3, 0}},
       {{0, 1, 2, 3}, {0, 1, 4, 0}, {1, 2, 4, 1}, {2, 3, 4, 2}, {3, 0, 4, 3}},
       {{0, 1, 2, 0}, {3, 4, 5, 3}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}},
       {},
       {{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}}}};
  return corners >= 4 && corners <= 8 ? faces[corners - 4] : std::span<const CellFace>();
}

class MeshPainter {
 public:
  MeshPainter(const MeshShape& shape, const MeshCamera& camera, PixelBox box, std::span<MeshPixel> pixels)
      : graph_(shape.graph), project_(shape, camera), box_(box), pixels_(pixels) {
    const Vector3 size = minus3(shape.high, shape.low);
    const double spacing = std::ranges::max(size) / std::pow(graph_.size(), 1.0 / graph_.dimensions);
    dot_radius_ = spacing > 0 ? 0.3 * spacing * project_.scale : 4;
    if (graph_.dimensions < 3 || camera.slice >= 1) return;
    mesh::Point on = shape.low;
    on[camera.slice_axis] += camera.slice * size[camera.slice_axis];
    const Vector3 normal = project_.direction(camera.slice_axis);
    // A little short, so that a slice along faces shows no film of the elements beyond.
    slice_ = {normal, dot3(normal, project_(on)) - 4 * seam};
  }

  void paint_all() {
    // Ids tend to follow space, and what is behind a painted pixel costs little.
    const size_t count = graph_.size();
    const bool backwards = project_(graph_.centres.back())[2] < project_(graph_.centres.front())[2];
    for (size_t nth = 0; nth < count; ++nth) paint(backwards ? count - 1 - nth : nth);
  }

 private:
  /// Elements overlap by this many pixels, so that rounding opens no cracks.
  static constexpr double seam = 0.01;

  void paint(size_t element) {
    if (!graph_.has_position(element)) return;
    const size_t first = graph_.first_corner.empty() ? 0 : graph_.first_corner[element];
    const size_t count = graph_.first_corner.empty() ? 0 : graph_.first_corner[element + 1] - first;
    if (graph_.dimensions == 3 ? !faces_of_cell(count).empty() : count == 3 || count == 4)
      paint_cell(element, std::span(graph_.corners).subspan(first, count));
    else
      paint_box(element);
  }

  void paint_box(size_t element) {
    const Vector3 centre = project_(graph_.centres[element]);
    const bool is_point = graph_.extents[element] == mesh::Point{};
    Vector3 half{};
    Vector3 reach{};
    for (size_t axis = 0; axis < 3; ++axis) {
      half[axis] = std::max(0.5, is_point ? dot_radius_ : graph_.extents[element][axis] * project_.scale / 2);
      for (size_t row = 0; row < 3; ++row) reach[row] += std::abs(project_.rows[row][axis]) * half[axis];
    }
    fill(element, minus3(centre, reach), {centre[0] + reach[0], centre[1] + reach[1], 0}, [&] {
      for (size_t axis = 0; axis < 3; ++axis) {
        const Vector3 normal = project_.direction(axis);
        sides_.push_back({normal, dot3(normal, centre) + half[axis] + seam});
        sides_.push_back({minus3({}, normal), half[axis] + seam - dot3(normal, centre)});
      }
    });
  }

  void paint_cell(size_t element, std::span<const mesh::Point> corners) {
    std::array<Vector3, 8> points{};
    Vector3 low = project_(corners[0]);
    Vector3 high = low;
    Vector3 inside{};
    for (size_t corner = 0; corner < corners.size(); ++corner) {
      points[corner] = project_(corners[corner]);
      for (size_t axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], points[corner][axis]);
        high[axis] = std::max(high[axis], points[corner][axis]);
        inside[axis] += points[corner][axis] / static_cast<double>(corners.size());
      }
    }
    fill(element, low, high, [&] {
      if (graph_.dimensions == 3) {
        for (const auto& [a, b, c, d] : faces_of_cell(corners.size()))
          add_side(cross3(minus3(points[c], points[a]), minus3(points[d], points[b])), points[a], inside);
        return;
      }
      sides_.push_back({{0, 0, -1}, -low[2]});
      for (size_t corner = 0; corner < corners.size(); ++corner)
        add_side(cross3(minus3(points[(corner + 1) % corners.size()], points[corner]), {0, 0, 1}),
                 points[corner], inside);
    });
  }

  void add_side(Vector3 normal, const Vector3& on, const Vector3& inside) {
    const double length = std::copysign(std::sqrt(dot3(normal, normal)), dot3(normal, minus3(on, inside)));
    if (length == 0) return;
    for (double& part : normal) part /= length;
    sides_.push_back({normal, dot3(normal, on) + seam});
  }

  /// The first and past the last pixel whose centre is between `low` and `high`; none if either is NaN.
  static std::pair<int, int> covered(double low, double high, int first, int count) {
    if (!(low < first + count && high > first)) return {};
    return {static_cast<int>(std::max<double>(first, low + 0.5 - seam)),
            static_cast<int>(std::min<double>(first + count, high + 0.5 + seam))};
  }

  /// Most elements of a large mesh are hidden, so `add_sides` is called only once a pixel may show this one.
  template <class AddSides>
  void fill(size_t element, const Vector3& low, const Vector3& high, const AddSides& add_sides) {
    const auto [left, right] = covered(low[0], high[0], box_.left, box_.width);
    const auto [top, bottom] = covered(low[1], high[1], box_.top, box_.height);
    if (left >= right || top >= bottom || is_sliced_off(element)) return;
    const bool is_large = std::min(high[0] - low[0], high[1] - low[1]) >= (graph_.dimensions == 3 ? 9 : 5);
    sides_.clear();
    for (int y = top; y < bottom; ++y)
      for (int x = left; x < right; ++x) {
        MeshPixel& pixel = pixels_[static_cast<size_t>(y - box_.top) * box_.width + (x - box_.left)];
        if (pixel.depth <= low[2]) continue;
        if (sides_.empty()) {
          add_sides();
          if (slice_) sides_.push_back(*slice_);
        }
        if (const auto [depth, side] = entry(x + 0.5, y + 0.5); side != nullptr && depth < pixel.depth)
          pixel = {static_cast<float>(depth), static_cast<int32_t>(element), light_on(*side), is_large};
      }
  }

  bool is_sliced_off(size_t element) const {
    if (!slice_) return false;
    const double reach = std::max(dot_radius_, std::ranges::max(graph_.extents[element]) * project_.scale);
    return dot3(slice_->normal, project_(graph_.centres[element])) - reach > slice_->offset;
  }

  /// Where the pixel's ray enters the element, and through which side; null if it misses.
  std::pair<double, const HalfSpace*> entry(double x, double y) const {
    constexpr double edge_on = 1e-9;
    double enters = -std::numeric_limits<double>::infinity();
    double leaves = std::numeric_limits<double>::infinity();
    const HalfSpace* through = nullptr;
    for (const HalfSpace& side : sides_) {
      const double room = side.offset - side.normal[0] * x - side.normal[1] * y;
      if (std::abs(side.normal[2]) < edge_on) {
        if (room < 0) return {};
      } else if (const double depth = room / side.normal[2]; side.normal[2] > 0) {
        leaves = std::min(leaves, depth);
      } else if (depth > enters) {
        enters = depth;
        through = &side;
      }
    }
    return {enters, enters <= leaves ? through : nullptr};
  }

  uint8_t light_on(const HalfSpace& side) const {
    if (graph_.dimensions < 3) return MeshPixel::brightest;
    constexpr Vector3 lamp = {-0.3, -0.6, -0.74};
    return static_cast<uint8_t>(
        std::clamp<double>(3 + 14 * dot3(side.normal, lamp), 1, MeshPixel::brightest));
  }

  const mesh::Graph& graph_;
  MeshProjection project_;
  PixelBox box_;
  std::span<MeshPixel> pixels_;
  double dot_radius_ = 0;  ///< of an element without an extent
  std::optional<HalfSpace> slice_;
  std::vector<HalfSpace> sides_;
};

}  // namespace

std::vector<MeshPixel> rasterise(const MeshShape& shape, const MeshCamera& camera, PixelBox box) {
  const auto width = static_cast<size_t>(box.width);
  std::vector<MeshPixel> pixels(width * box.height);
  if (shape.graph.centres.empty()) return pixels;
  // Each band goes through all elements, so more bands would gain little.
  const int bands = std::min(2, box.height);
  for_each_in_parallel(bands, [&](size_t band) {
    const int top = box.height * static_cast<int>(band) / bands;
    const int height = box.height * static_cast<int>(band + 1) / bands - top;
    MeshPainter(shape, camera, {box.left, box.top + top, box.width, height},
                std::span(pixels).subspan(top * width, height * width))
        .paint_all();
  });
  return pixels;
}

}  // namespace rankscope::server
