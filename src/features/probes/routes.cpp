// The lines of a source file on which a probe can be set, and the variables that it can read there.

#include "base/error.hpp"
#include "base/fortran_statements.hpp"
#include "base/runtime_libraries.hpp"
#include "features/common/route.hpp"
#include "features/probes/feature.hpp"
#include "features/probes/plan/plan.hpp"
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

std::vector<Binary> own_binaries(const OpenTrace& open) {
  std::vector<Binary> binaries;
  if (const Path folder = open.name; is_directory(folder))
    for (const auto& [binary, symbols] : load_symbols(folder / format::symbols_name, {}).binaries)
      if (!is_runtime_library(binary.path)) binaries.push_back(binary);
  return binaries;
}

}  // namespace

std::string answer_probe_lines(const Query& query) {
  const Path& source = query.open().files.paths[query.file()];
  std::set<uint32_t> lines;
  for (const Binary& binary : own_binaries(query.open())) lines.merge(probe_lines_in(binary, source));
  if (!lines.empty())
    for (const LineRange statement : continued_statements(source, read_if_possible(source)))
      if (const auto next = lines.lower_bound(statement.first);
          next != lines.end() && *next <= statement.last)
        for (uint32_t line = statement.first; line <= statement.last; ++line) lines.insert(line);
  return Object().add_list("lines", cells_of(lines)).text();
}

std::string answer_probe_variables(const Query& query) {
  const Path& source = query.open().files.paths[query.file()];
  const int64_t first = query.arguments.integer("first", 1, INT32_MAX).value_or(1);
  const int64_t last = query.arguments.integer("last", first, INT32_MAX).value_or(first);
  const probes::Definition probe =
      probes::probe_at(fmt::format("{}:{}-{}", source.string(), first, last), "the probe");
  Columns variables({"variable", "kind", "type", "null_because"});
  for (const Binary& binary : own_binaries(query.open())) {
    if (probe_lines_in(binary, source).empty()) continue;
    for (const auto& [name, kind, type, remark] : probes::offer_variables(probe, binary.path))
      variables.add({name, kind, type, remark});
    break;
  }
  return Object().add_object("variables", variables.object()).text();
}

}  // namespace rankscope::server
