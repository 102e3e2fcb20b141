// Where a trace's index lies, for those who keep results beside it.
#pragma once

#include "base/files.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

/// It is the deleter of `Trace::storage`, and so is in no stored form of the trace.
struct IndexPlace {
  Path path;
  std::string stamp;  ///< changes with the trace, the build and the index's file
  std::shared_ptr<const void> columns;

  /// Of the reports that are kept with it.
  Path reports() const { return path.string() + ".reports"; }

  void operator()(const void* /*nothing*/) const {}
};

inline void set_index_place(Trace& trace, Path path, std::string stamp) {
  trace.storage = {static_cast<const void*>(nullptr),
                   IndexPlace{std::move(path), std::move(stamp), std::move(trace.storage)}};
}

/// Null if it has no index.
inline const IndexPlace* index_place(const Trace& trace) {
  return std::get_deleter<IndexPlace>(trace.storage);
}

}  // namespace rankscope
