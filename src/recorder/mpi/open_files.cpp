#include "recorder/mpi/open_files.hpp"

#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

Mutex open_files_mutex;
WordMap<OpenFile> open_files;

bool is_empty(const FileView& view) { return view.tile_size <= 0 || view.element_size <= 0; }

int64_t byte_at(const OpenFile& file, int64_t position) {
  const FileView& view = file.view;
  int64_t passed = 0;
  if (position < 0 || view.first_byte < 0 || __builtin_mul_overflow(position, view.element_size, &passed) ||
      passed > INT64_MAX / 2)
    return unknown_place;
  if (!view.has_holes) return view.first_byte + passed;
  // OMPIO walks through the tile with an int.
  if (mpi.kind != AbiKind::mpich && view.tile_size > INT32_MAX) return unknown_place;
  int64_t byte = 0;
  return mpi.File_get_byte_offset(file.handle, position, &byte) == mpi_success ? byte : unknown_place;
}

}  // namespace

std::optional<OpenFile> find_open_file(Handle handle) {
  const Lock lock(open_files_mutex, mpi.threaded);
  const OpenFile* file = open_files.find(handle);
  return file != nullptr ? std::optional(*file) : std::nullopt;
}

void keep_open_file(const OpenFile& file) {
  const Lock lock(open_files_mutex, mpi.threaded);
  open_files.set(file.handle, file);
}

void forget_open_file(Handle handle) {
  const Lock lock(open_files_mutex, mpi.threaded);
  open_files.erase(handle);
}

FileView view_of(int64_t displacement, Handle element, Handle tile) {
  int64_t lower = 0, extent = 0, true_lower = 0, true_extent = 0;
  const int64_t size = bytes_of(1, tile);
  if (size > 0) {
    mpi.Type_get_extent_x(tile, &lower, &extent);
    mpi.Type_get_true_extent_x(tile, &true_lower, &true_extent);
  }
  // MPI_DISPLACEMENT_CURRENT is negative.
  return {.first_byte = displacement >= 0 ? displacement + true_lower : unknown_place,
          .element_size = bytes_of(1, element),
          .tile_size = size,
          .has_holes = extent != size || true_extent != size};
}

// Asked about an empty view, MPIs divide by its size or loop for ever.

int64_t pointer_of(const OpenFile& file) {
  if (file.is_sequential || is_empty(file.view)) return unknown_place;
  if (file.position != unknown_place) return file.position;
  int64_t position = 0;
  return mpi.File_get_position(file.handle, &position) == mpi_success ? position : unknown_place;
}

FileSpan locate(const OpenFile& file, int64_t position, int64_t bytes) {
  const FileView& view = file.view;
  if (is_empty(view)) return {};
  const int64_t first = byte_at(file, position);
  const int64_t further = bytes / view.element_size - 1;
  if (!view.has_holes || further <= 0) return {first};
  return {first,
          first == unknown_place || byte_at(file, position + further) != first + further * view.element_size};
}

}  // namespace rankscope::recorder
