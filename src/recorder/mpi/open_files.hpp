// The files that the program holds open through MPI-IO, and where in them an access falls.
#pragma once

#include <optional>

#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {

constexpr int64_t unknown_place = -1;

struct FileView {
  int64_t first_byte = 0;
  int64_t element_size = 1;  ///< of the etype, the unit of positions
  int64_t tile_size = 1;     ///< the data in one filetype
  bool has_holes = false;
};

struct OpenFile {
  Handle handle{};
  uint32_t number = 0;  ///< from `io::name_file`
  bool is_sequential = false;
  FileView view;
  /// The individual file pointer. It is followed here, since ROMIO finds it by walking through every tile.
  int64_t position = 0;
  PendingRead split_read;
};

struct FileSpan {
  int64_t offset = unknown_place;  ///< in bytes
  bool is_scattered = false;
};

std::optional<OpenFile> find_open_file(Handle handle);
[[gnu::noinline]] void keep_open_file(const OpenFile& file);
void forget_open_file(Handle handle);

/// The arguments are those of an MPI_File_set_view that succeeded.
FileView view_of(int64_t displacement, Handle element, Handle tile);

/// Asks MPI only if `file.position` is unknown.
int64_t pointer_of(const OpenFile& file);

/// Where `bytes` from `position` in the view lie in the file.
FileSpan locate(const OpenFile& file, int64_t position, int64_t bytes);

}  // namespace rankscope::recorder
