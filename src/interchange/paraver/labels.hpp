// The names of a Paraver trace's numbers, from its .pcf and .row files.
#pragma once

#include <map>

#include "base/files.hpp"
#include "trace/model/trace.hpp"

namespace rankscope::paraver {

/// The file with that extension beside a .prv or .prv.gz file, if it exists.
std::optional<Path> companion(const Path& trace, std::string_view extension);

class Labels {
 public:
  explicit Labels(const Path& trace);

  bool has_events() const { return !types_.empty(); }
  /// Empty if unknown, as are the others.
  std::string type_name(int64_t type) const;
  std::string value_name(int64_t type, int64_t value) const;
  std::string node_name(size_t node) const { return node < nodes_.size() ? nodes_[node] : ""; }
  std::string thread_name(size_t index) const { return index < threads_.size() ? threads_[index] : ""; }

  bool is_hardware_counter(int64_t type) const;
  /// Falls back on Extrae's own numbers.
  std::string mpi_function(int64_t type, int64_t value) const;
  /// Empty if Extrae could not resolve it.
  std::string function(int64_t type, int64_t value) const;
  /// Only the file and the line.
  Location source_line(int64_t type, int64_t value) const;

 private:
  struct Type {
    std::string name;
    int64_t gradient = 0;
    size_t block = 0;
  };

  void read_pcf(const Path& path);
  void read_row(const Path& path);

  std::map<int64_t, Type> types_;
  std::vector<std::map<int64_t, std::string>> blocks_;  ///< several types may share one list of values
  std::vector<std::string> nodes_, threads_;
};

}  // namespace rankscope::paraver
