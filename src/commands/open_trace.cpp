#include "commands/open_trace.hpp"

#include "base/error.hpp"
#include "format/trace_files.hpp"
#include "ingest/index.hpp"
#include "ingest/native.hpp"
#include "logs/manifest.hpp"

namespace rankscope {

Trace open_trace(const Path& path, const Arguments& arguments) {
  std::error_code problem;
  if (!exists(status(path, problem))) throw Error("{}: {}", path.string(), problem.message());
  if (!logs::is_trace(path))
    throw Error("{}: not a trace; a trace is the folder that 'rankscope record' writes", path.string());
  const auto job = arguments.integer("job", 1, INT32_MAX);
  return through_index({path, native_files(path), std::to_string(job.value_or(0)), path / format::index_name},
                       [&] { return read_native(path, job); });
}

}  // namespace rankscope
