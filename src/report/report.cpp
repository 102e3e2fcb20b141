#include "report/report.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope {

Cell text_or_null(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

void Table::for_each_row(const RowVisitor& visit) const {
  if (stream) return stream(visit);
  for (const Row& row : rows)
    if (!visit(row)) return;
}

const Table& Report::table(const std::string& name) const {
  std::vector<std::string> names;
  for (const Table& candidate : tables) {
    if (candidate.name == name) return candidate;
    names.push_back(candidate.name);
  }
  throw Error("--table: '{}' has no table '{}'; it has {}", command, name,
              names.empty() ? "none" : show_list(names));
}

}  // namespace rankscope
