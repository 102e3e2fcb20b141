// What a reader or a writer of another tool's files offers.
#pragma once

#include "base/files.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

namespace table {
struct Layout;
class Reader;
}  // namespace table

struct InputFormat {
  std::string name;
  /// Judges a file or a folder by its content, quickly. Gives the files that would be read; none if it is
  /// not of this format.
  std::vector<Path> (*recognise)(const Path& path) = nullptr;
  /// Gives a linked trace.
  Trace (*read)(const Path& path) = nullptr;

  /// A table has these in place of those two, since one reader finds the header of every kind.
  const table::Layout* layout = nullptr;
  Trace (*read_table)(table::Reader& reader) = nullptr;
};

struct OutputFormat {
  std::string name;
  /// Writes to a path that does not exist yet. Gives warnings, such as what the format cannot hold.
  std::vector<std::string> (*write)(const Trace& trace, const Selection& selection,
                                    const Path& path) = nullptr;
  /// For a format that has no reader: the files of an earlier export in a folder.
  std::vector<Path> (*files_in_folder)(const Path& folder) = nullptr;
  /// For a format that holds something other than events: throws if the trace has none of that.
  void (*check)(const std::string& name, const Trace& trace) = nullptr;
};

}  // namespace rankscope
