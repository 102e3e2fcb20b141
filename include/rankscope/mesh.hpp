// The C++ face of mesh.h, for C++11 and later. Lists are anything with data() and size(), such as spans.
#pragma once

#include <rankscope/mesh.h>

#include <array>
#include <cstddef>
#include <string>

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): that needs C++17
namespace rankscope {
namespace mesh {

/// A view of values that lie in a row.
template <class T>
struct Span {
  Span(const T* first, std::size_t size) : data(first), count(static_cast<int>(size)) {}
  template <class List>
  Span(const List& list) : Span(list.data(), list.size()) {}  // NOLINT(google-explicit-constructor)

  const T* data;
  int count;
};

inline bool active() { return rankscope_mesh_active() != 0; }

template <std::size_t Dimensions>
void element(uint64_t id, const std::array<double, Dimensions>& centre,
             const std::array<double, Dimensions>& extent, int64_t migration_bytes) {
  rankscope_mesh_element(id, Dimensions, centre.data(), extent.data(), migration_bytes);
}

/// `points` holds each corner's coordinates in turn.
inline void cell(uint64_t id, int dimensions, Span<double> points, int64_t migration_bytes) {
  const bool is_whole = dimensions > 0 && points.count % dimensions == 0;
  rankscope_mesh_cell(id, dimensions, is_whole ? points.count / dimensions : 0, points.data, migration_bytes);
}

inline void neighbours(uint64_t id, Span<uint64_t> ids, Span<int64_t> bytes) {
  rankscope_mesh_neighbours(id, ids.count, ids.data, bytes.count == ids.count ? bytes.data : nullptr);
}

inline void refine(uint64_t parent, Span<uint64_t> children) {
  rankscope_mesh_refine(parent, children.count, children.data);
}
inline void coarsen(Span<uint64_t> children, uint64_t parent) {
  rankscope_mesh_coarsen(children.count, children.data, parent);
}
inline void move(uint64_t id, int rank) { rankscope_mesh_move(id, rank); }
inline void remove(uint64_t id) { rankscope_mesh_remove(id); }
inline void redescribe() { rankscope_mesh_redescribe(); }

inline int metric(const std::string& name) { return rankscope_mesh_metric(name.c_str()); }
inline void cost(uint64_t id, int metric, double value) { rankscope_mesh_cost(id, metric, value); }
inline void step() { rankscope_mesh_step(); }

/// Times an element, or a batch whose ids outlive this object, for as long as this object lasts.
class Timer {
 public:
  explicit Timer(uint64_t id) : id_(id), ids_(&id_, 1) { rankscope_mesh_begin(); }
  explicit Timer(Span<uint64_t> ids) : ids_(ids) { rankscope_mesh_begin(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    if (ids_.count == 1)
      rankscope_mesh_end(*ids_.data);
    else
      rankscope_mesh_end_batch(ids_.count, ids_.data);
  }

 private:
  uint64_t id_ = 0;
  Span<uint64_t> ids_;
};

}  // namespace mesh
}  // namespace rankscope
