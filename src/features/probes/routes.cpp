// The lines of a source file on which a probe can be set.

#include "base/error.hpp"
#include "base/runtime_libraries.hpp"
#include "features/common/route.hpp"
#include "features/probes/feature.hpp"
#include "format/trace_files.hpp"
#include "trace/symbols/code_map.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope::server {
namespace {

/// A binary that is gone, or has changed since the run, has none.
std::set<uint32_t> probe_lines_in(const Binary& binary, const Path& source) {
  try {
    const CodeMap code = read_code_map(binary);
    const auto file = std::ranges::find(code.files, source.native());
    if (file != code.files.end()) return code.statement_lines()[file - code.files.begin()];
  } catch (const Error&) {
    return {};
  }
  return {};
}

}  // namespace

std::string answer_probe_lines(const Query& query) {
  const OpenTrace& open = query.open();
  const int file = query.file();
  std::set<uint32_t> lines;
  if (const Path folder = open.name; is_directory(folder))
    for (const auto& [binary, symbols] : load_symbols(folder / format::symbols_name, {}).binaries)
      if (!is_runtime_library(binary.path)) lines.merge(probe_lines_in(binary, open.files.paths[file]));
  return Object().add_list("lines", cells_of(lines)).text();
}

}  // namespace rankscope::server
