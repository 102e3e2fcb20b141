// Which element of a mesh is seen at each pixel, so that a picture's size does not depend on the mesh's.
#pragma once

#include "features/mesh/mesh_cache.hpp"

namespace rankscope::server {

/// A parallel projection, in which the whole mesh just fits at a zoom of 1. A 2-D mesh is seen face on.
struct MeshCamera {
  int width = 0, height = 0;
  double yaw = 0, pitch = 0;  ///< in degrees: about z, and then up from the xy plane
  double zoom = 1;
  double pan_x = 0, pan_y = 0;  ///< rightwards and downwards, in heights of the picture
  size_t slice_axis = 2;
  double slice = 1;  ///< the share of the mesh along that axis that is kept, from its low side
};

struct PixelBox {
  int left, top, width, height;
};

struct MeshPixel {
  static constexpr int brightest = 15;

  float depth = std::numeric_limits<float>::infinity();
  int32_t element = -1;
  uint8_t light = 0;      ///< from 1 to `brightest`, by the way that the face is turned
  bool is_large = false;  ///< the element has room for an outline
};

/// Row by row. The shape must have positions. Cells are taken to be convex, with flat faces.
std::vector<MeshPixel> rasterise(const MeshShape& shape, const MeshCamera& camera, PixelBox box);

}  // namespace rankscope::server
