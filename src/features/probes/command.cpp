// The options of `probes`, and --list, which shows what can be probed in a binary.
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/probes/feature.hpp"
#include "features/probes/plan/plan.hpp"
#include "trace/symbols/code_map.hpp"

namespace rankscope {
namespace {

bool passes_list_filter(const std::string& text, const std::string& filter) {
  return lower_case(text).find(filter) != std::string::npos;
}

Table list_probe_functions(const CodeMap& code, const std::string& filter) {
  struct Copies {
    int all = 0, inlined = 0;
  };
  const auto lines = code.statement_lines();
  std::map<std::tuple<bool, std::string, uint32_t, std::string>, Copies> found;
  for (const CodeFunction& function : code.functions) {
    const std::string& file = code.files[function.file];
    const bool is_from_system = !file.empty() && lines[function.file].empty();
    if (is_from_system || !(passes_list_filter(function.name, filter) || passes_list_filter(file, filter)))
      continue;
    Copies& copies = found[{file.empty(), file, function.line, function.name}];
    ++copies.all;
    copies.inlined += function.is_inlined ? 1 : 0;
  }
  Table table{.name = "functions",
              .title = "Functions",
              .fields = {{"function"},
                         {"site", Unit::site},
                         {"copies", Unit::repeats, 1},
                         {"inlined", Unit::remark, 2}},
              .rows_in_text = 50};
  for (const auto& [key, copies] : found) {
    const auto& [is_unplaced, file, line, name] = key;
    table.rows.push_back({name, is_unplaced ? Cell() : Cell(fmt::format("{}:{}", file, line)), copies.all,
                          copies.inlined > 0});
  }
  return table;
}

Table list_probe_lines(const CodeMap& code, const std::string& filter) {
  const auto lines = code.statement_lines();
  std::map<std::string, std::vector<int>> by_name;
  for (size_t file = 0; file < lines.size(); ++file)
    if (!lines[file].empty() && passes_list_filter(code.files[file], filter))
      by_name[code.files[file]].assign(lines[file].begin(), lines[file].end());
  Table table{.name = "lines",
              .title = "Lines with code",
              .fields = {{"file", Unit::site}, {"count", Unit::count}, {"lines"}}};
  for (const auto& [file, numbers] : by_name)
    table.rows.push_back({file, numbers.size(), show_ranges(numbers)});
  return table;
}

Table list_probe_fields() {
  Table table{.name = "fields",
              .title = "Fields",
              .fields = {{"field"}, {"unit"}, {"default"}, {"meaning", Unit::plain, 1}}};
  for (const probes::Quantity& quantity : probes::quantities)
    table.rows.push_back({quantity.name, text_or_null(quantity.unit), quantity.is_level ? "level" : "change",
                          quantity.meaning});
  return table;
}

Table list_probe_variables(const std::string& target, const Path& binary, const std::string& filter) {
  Table table{.name = "variables",
              .title = "Variables in scope at " + printable(target),
              .fields = {{"variable"}, {"kind"}, {"type", Unit::plain, 1}, {"null_because", Unit::plain, 2}},
              .rows_in_text = 200};
  for (const auto& [name, kind, type, remark] :
       probes::offer_variables(probes::probe_at(target, "--at"), binary))
    if (passes_list_filter(name, filter)) table.rows.push_back({name, kind, type, text_or_null(remark)});
  return table;
}

Report show_or_list_probes(const Request& request) {
  const auto binary = request.arguments.text("list");
  if (binary.has_value() == !request.runs.empty())
    throw Error("probes takes either a TRACE or --list BINARY");
  for (const char* name : {"filter", "at"})
    if (!binary && request.arguments.has(name)) throw Error("--{} goes with --list BINARY", name);
  if (!binary) return analyse_probes(request);
  const std::string filter = lower_case(request.arguments.text("filter").value_or(""));
  if (const auto target = request.arguments.text("at"))
    return {.tables = {list_probe_variables(*target, *binary, filter)}};
  const CodeMap code = read_code_map(Path(*binary));
  Report report{
      .summary = {"Add --at FILE:LINE or --at FUNCTION for the variables that a probe there can read."},
      .tables = {list_probe_functions(code, filter), list_probe_lines(code, filter), list_probe_fields()}};
  if (code.lines.empty())
    report.warnings.push_back(
        fmt::format("{} has no line table; build it with -g to probe statements and calls", *binary));
  return report;
}

}  // namespace

Command probes_command() {
  return {.name = "probes",
          .help = "What the probes of 'record --probes' measured",
          .analyse = show_or_list_probes,
          .options = {{"list", "BINARY",
                       "In place of a trace: the functions, lines and fields that can be probed"},
                      {"at", "TARGET", "With --list: the variables in scope at FILE:LINE, or in a function"},
                      {"filter", "TEXT",
                       "With --list: only functions, files and variables whose names hold this"}},
          .fewest_traces = 0,
          .is_local = [](const Arguments& arguments) { return arguments.has("list"); }};
}

}  // namespace rankscope
