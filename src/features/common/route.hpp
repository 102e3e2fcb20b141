// The traces that are being viewed, and what has been worked out about them. Requests share it.
#pragma once

#include <deque>

#include "app/server/sources.hpp"
#include "engine/delays/critical_path.hpp"
#include "engine/tiles/tiles.hpp"
#include "features/common/command.hpp"
#include "features/mesh/mesh_cache.hpp"
#include "features/patterns/pattern_cache.hpp"

namespace rankscope::server {

class OpenTrace {
 public:
  OpenTrace(std::string name, Trace opened);

  const std::string name;
  const Trace trace;
  const Engine engine{trace};
  const Scene scene;
  const Tiles tiles;
  mutable PatternCache patterns;
  mutable MeshCache meshes{trace, name};

  /// The source files that the trace names.
  const std::vector<Path>& files() const { return files_; }
  /// An index of `files`, or -1.
  int file_of(LocationId location) const { return file_of_location_[location]; }

  struct Step {
    ThreadRef thread;
    Interval interval;
  };
  /// Found at the first call.
  const std::vector<Step>& critical_path() const;

  /// For each rank and block of its operations: the last call that completes one of them.
  static constexpr size_t ops_per_block = 256;
  const std::vector<uint32_t>& last_completions(int rank) const { return last_completions_[rank]; }

 private:
  std::vector<Path> files_;
  std::vector<int> file_of_location_;
  std::vector<std::vector<uint32_t>> last_completions_;
  mutable std::once_flag path_found_;
  mutable std::vector<Step> path_;
};

struct Session {
  std::deque<OpenTrace> traces;
  SourceRoots sources;
};

/// A request, with its parameters read on demand. Each of them throws if it is malformed.
struct Query {
  const Session& session;
  const Arguments& arguments;
  std::string_view pattern_text;  ///< the body of a POST

  const OpenTrace& open() const;
  const Trace& trace() const { return open().trace; }
  Selection selection() const;
  /// The selection's window, within the trace.
  Interval window(const Selection& selection) const;
  Filter filter() const;
  size_t count(const char* name, int64_t usual, int64_t most) const;
};

}  // namespace rankscope::server
