// What a route of the viewer is asked. What it works out for later requests is a result of the engine.
#pragma once

#include <deque>
#include <functional>

#include "engine/source_files.hpp"
#include "engine/tiles/scene.hpp"
#include "report/json.hpp"
#include "report/options.hpp"
#include "trace/model/filter.hpp"

namespace rankscope::server {

struct OpenTrace {
  OpenTrace(std::string name, Trace trace) : name(std::move(name)), trace(std::move(trace)) {}

  const std::string name;
  const Trace trace;
  const Engine engine{trace};
  const Scene& scene = engine.get<Scene>();
  const SourceFiles& files = engine.get<SourceFiles>();
};

/// A request, with its parameters read on demand. Each of them throws if it is malformed.
struct Query {
  const std::deque<OpenTrace>& traces;
  const Arguments& arguments;
  std::string_view body;  ///< of a POST
  /// Throws, with the way out, if the file may not or cannot be read.
  std::function<std::string(const Path&)> read_source;

  const OpenTrace& open() const;
  const Trace& trace() const { return open().trace; }
  Selection selection() const;
  /// The selection's window, within the trace.
  Interval window(const Selection& selection) const;
  /// From the parameters whose names begin with `prefix`.
  Filter filter(const std::string& prefix = "") const;
  /// The selection, keeping only the calls that pass that filter.
  Selection filtered(Selection selection, const std::string& prefix = "") const;
  /// An index of the source files.
  int file() const;
  size_t count(const char* name, int64_t usual, int64_t most) const;
};

/// The rows of an answer of /api/detail.
struct ShownEvents {
  struct Operation {
    OpRef op;
    int64_t post = -1, done = -1;  ///< rows of the answer's calls
  };

  size_t calls = 0;
  std::vector<Operation> operations;
  std::vector<OpRef> messages;     ///< the send of each row
  std::vector<OpRef> collectives;  ///< of each row
};

}  // namespace rankscope::server
