#include "features/probes/plan/locate.hpp"

#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::probes {
namespace {

using Ranges = std::vector<format::CodeRange>;

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

bool ends_in_scope(std::string_view whole, const std::string& part) {
  return whole == part || whole.ends_with("::" + part);
}

bool is_named(const CodeFunction& function, const std::string& typed) {
  if (function.ignores_case) {
    const std::string name = lower_case(typed);
    return ends_in_scope(lower_case(function.name), name) || function.name == name + "_" ||
           function.symbol == typed;
  }
  if (typed.find_first_of("(<") == std::string::npos)
    return function.symbol == typed ||
           (function.name.find(typed.substr(typed.rfind(':') + 1)) != std::string::npos &&
            ends_in_scope(bare_function_name(function.name), typed));
  const std::string whole = without_spaces(function.name);
  const std::string wanted = without_spaces(typed);
  return whole.find(wanted) != std::string::npos &&
         ends_in_scope(bare_function_name(function.name), bare_function_name(typed));
}

/// Sorted, with those that touch made one.
Ranges joined_ranges(Ranges ranges) {
  std::ranges::sort(ranges, {}, &format::CodeRange::begin);
  Ranges joined;
  for (const format::CodeRange range : ranges) {
    if (!joined.empty() && range.begin <= joined.back().end)
      joined.back().end = std::max(joined.back().end, range.end);
    else if (range.end > range.begin)
      joined.push_back(range);
  }
  return joined;
}

void add_ranges(Ranges& ranges, const CodeFunction& function) {
  for (const CodeRange range : function.ranges) ranges.push_back({range.begin, range.end});
}

/// From `address` to the next row, or to the next statement. An optimiser mixes the instructions of
/// neighbouring lines, and those up to the next statement's mark are run as part of this one.
format::CodeRange stretch_from(const CodeMap& code, uint64_t address, bool to_statement) {
  auto row = std::ranges::upper_bound(code.lines, address, {}, &CodeLine::address);
  while (to_statement && row != code.lines.end() && !row->is_statement && row->line != 0) ++row;
  return {address, row == code.lines.end() ? address + 1 : row->address};
}

void tidy_placement(format::ProbeSpec& spec) {
  spec.ranges = joined_ranges(std::move(spec.ranges));
  std::ranges::sort(spec.entries);
  spec.entries.erase(std::unique(spec.entries.begin(), spec.entries.end()), spec.entries.end());
}

[[noreturn]] void refuse_lines(const CodeMap& code, uint32_t file, const Definition& probe) {
  const std::set<uint32_t> lines = code.statement_lines()[file];
  const auto distance = [&](uint32_t line) {  // in a tie, the later line: comments stand above their code
    return line > probe.last_line ? 2 * uint64_t{line - probe.last_line}
                                  : 2 * uint64_t{probe.first_line - line} + 1;
  };
  throw Error("{}: there is no code at {}; the nearest line with code is {}:{}", probe.place, probe.target,
              probe.file, std::ranges::min(lines, {}, distance));
}

}  // namespace

std::string bare_function_name(std::string_view name) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string bare;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    if (depth == 0 && (bare == "operator" || bare.ends_with("::operator")) &&
        std::isalnum(rest[0] & 0xff) == 0 && rest[0] != '_')
      return bare += rest.substr(0, rest.find('(', 1));
    if (rest.starts_with(unnamed))
      at += unnamed.size() - 1;
    else if (rest[0] == '<' || rest[0] == '(' || rest[0] == '[')
      ++depth;
    else if (rest[0] == '>' || rest[0] == ')' || rest[0] == ']')
      --depth;
    else if (depth == 0 && rest[0] == ' ' && rest.find('(') == std::string_view::npos)
      break;  // const, &
    else if (depth == 0 && rest[0] == ' ')
      bare.clear();  // the type of the result
    else if (depth == 0)
      bare += rest[0];
  }
  return bare;
}

std::vector<const CodeFunction*> functions_named(const CodeMap& code, const std::string& name) {
  std::vector<const CodeFunction*> copies;
  for (const CodeFunction& function : code.functions)
    if (is_named(function, name)) copies.push_back(&function);
  const auto is_exact = [&](const CodeFunction* copy) { return bare_function_name(copy->name) == name; };
  if (std::ranges::any_of(copies, is_exact)) std::erase_if(copies, std::not_fn(is_exact));
  return copies;
}

std::vector<uint32_t> files_named(const CodeMap& code, const std::string& name) {
  std::string suffix = Path(name).lexically_normal();
  while (suffix.starts_with("../")) suffix.erase(0, 3);
  const std::string from_here = std::filesystem::absolute(name).lexically_normal();
  const auto lines = code.statement_lines();
  std::vector<uint32_t> found;
  for (uint32_t file = 0; file < code.files.size(); ++file) {
    if (lines[file].empty()) continue;
    if (code.files[file] == from_here || code.files[file] == suffix) return {file};
    if (code.files[file].ends_with("/" + suffix)) found.push_back(file);
  }
  return found;
}

OwnCode place_lines(const CodeMap& code, uint32_t file, const Definition& probe, format::ProbeSpec& spec) {
  const auto is_chosen = [&](uint32_t in_file, uint32_t line) {
    return in_file == file && probe.first_line <= line && line <= probe.last_line;
  };
  const bool is_statement = probe.kind == TargetKind::statement;
  OwnCode own;
  for (size_t i = 0; i + 1 < code.lines.size(); ++i) {
    const CodeLine& row = code.lines[i];
    if (!is_chosen(row.file, row.line)) continue;
    spec.ranges.push_back({row.address, code.lines[i + 1].address});
    if (!row.has_exact_marks) own.push_back(spec.ranges.back());  // an exact mark means a hit each time
    if (!row.is_statement) continue;
    spec.entries.push_back(row.address);
    if (is_statement) spec.ranges.push_back(stretch_from(code, row.address, row.has_exact_marks));
  }
  for (const CodeFunction& function : code.functions) {
    if (!function.is_inlined || !is_chosen(function.call_file, function.call_line)) continue;
    add_ranges(spec.ranges, function);
    add_ranges(own, function);
    spec.entries.push_back(function.entry);
    if (is_statement) spec.ranges.push_back(stretch_from(code, function.entry, false));
  }
  if (spec.entries.empty()) refuse_lines(code, file, probe);
  tidy_placement(spec);
  if (!is_statement) spec.entries.clear();
  return own;
}

OwnCode place_function(const CodeMap& code, std::vector<const CodeFunction*> copies,
                       format::ProbeSpec& spec) {
  // The compiler splits off a function's slow part, which only the function's own first part calls.
  const auto is_part = [](const CodeFunction* copy) {
    return copy->symbol.find(".part.") != std::string::npos;
  };
  if (!std::ranges::all_of(copies, is_part)) std::erase_if(copies, is_part);
  const bool is_inlined = std::ranges::any_of(copies, &CodeFunction::is_inlined);
  spec.kind = is_inlined ? format::ProbeKind::statement : format::ProbeKind::function;
  OwnCode own;
  for (const CodeFunction* copy : copies) {
    spec.entries.push_back(copy->entry);
    if (!is_inlined) continue;
    add_ranges(spec.ranges, *copy);
    add_ranges(own, *copy);
    spec.ranges.push_back(stretch_from(code, copy->entry, true));
  }
  tidy_placement(spec);
  return own;
}

}  // namespace rankscope::probes
