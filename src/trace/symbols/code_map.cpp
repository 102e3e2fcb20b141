#include "trace/symbols/code_map.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "trace/symbols/demangle.hpp"
#include "trace/symbols/dwarf_entries.hpp"

namespace rankscope {
namespace {

bool marks_statements_exactly(const std::string& producer) {
  const size_t level = producer.rfind(" -O");
  return producer.starts_with("GNU C") && level != std::string::npos &&
         producer.compare(level, 4, " -O0") != 0;
}

class CodeMapReader {
 public:
  explicit CodeMapReader(const dwarf::OpenBinary& file) : map_{.binary = file.identity, .files = {""}} {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(file.module, unit, &bias_)) != nullptr;)
      read_unit(*unit);
    // Where one stretch of code ends and the next begins at the same address, the end comes first.
    std::ranges::stable_sort(map_.lines, {},
                             [](const CodeLine& row) { return std::pair(row.address, row.line != 0); });
    read_symbols(file.module);
  }

  CodeMap take() { return std::move(map_); }

 private:
  uint32_t file_number(const char* name) {
    if (name == nullptr) return 0;
    const auto [in_unit, is_new] = unit_files_.try_emplace(name);
    if (!is_new) return in_unit->second;
    const std::string path = (directory_ / name).lexically_normal();
    const auto [known, is_first] = numbers_.try_emplace(path, map_.files.size());
    if (is_first) map_.files.push_back(path);
    return in_unit->second = known->second;
  }

  std::vector<CodeRange> ranges_of(Dwarf_Die& die) const {
    std::vector<CodeRange> ranges;
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &low, &high)) > 0;)
      if (low != 0 && high > low) ranges.push_back({low + bias_, high + bias_});  // dropped code lies at 0
    return ranges;
  }

  void read_unit(Dwarf_Die& unit) {
    directory_ = dwarf::string_attribute(unit, DW_AT_comp_dir);
    unit_files_.clear();
    sources_ = nullptr;
    dwarf_getsrcfiles(&unit, &sources_, nullptr);
    Dwarf_Die entries = dwarf::entries_of(unit);
    const int language = dwarf_srclang(&entries);
    is_fortran_ = language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
                  language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
                  language == DW_LANG_Fortran08;
    read_lines(unit);
    scopes_.clear();
    note_scopes(entries, "");
    read_functions(entries);
  }

  void read_lines(Dwarf_Die& unit) {
    Dwarf_Lines* table = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &table, &count) != 0) return;
    Dwarf_Die entries = dwarf::entries_of(unit);
    const bool is_exact = marks_statements_exactly(dwarf::string_attribute(entries, DW_AT_producer));
    std::vector<CodeRange> kept = ranges_of(unit);
    std::ranges::sort(kept, {}, &CodeRange::begin);
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Line* entry = dwarf_onesrcline(table, i);
      CodeLine row{.has_exact_marks = is_exact};
      int line = 0;
      int column = 0;
      bool ends = false;
      dwarf_lineaddr(entry, &row.address);
      dwarf_lineno(entry, &line);
      dwarf_linecol(entry, &column);
      dwarf_linediscriminator(entry, &row.discriminator);
      dwarf_linebeginstatement(entry, &row.is_statement);
      dwarf_lineendsequence(entry, &ends);
      row.address += bias_;
      const auto after = std::ranges::upper_bound(kept, row.address, {}, &CodeRange::begin);
      if (after == kept.begin() || row.address >= std::prev(after)->end + (ends ? 1 : 0)) continue;
      row.file = file_number(dwarf_linesrc(entry, nullptr, nullptr));
      row.line = ends ? 0 : line;
      row.column = column;
      row.is_statement = row.is_statement && row.line != 0;
      map_.lines.push_back(row);
    }
  }

  /// Static and inlined functions have no linkage name to tell their namespace, class or module.
  void note_scopes(Dwarf_Die& parent, const std::string& scope) {
    dwarf::for_each_child(parent, [&](Dwarf_Die& die) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_subprogram && !scope.empty()) scopes_[die.addr] = scope;
      if (tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_class_type &&
          tag != DW_TAG_structure_type)
        return;
      const std::string name = dwarf::text(dwarf_diename(&die));
      note_scopes(die, name.empty() ? scope : scope + name + "::");
    });
  }

  std::string scope_of(Dwarf_Die die) const {
    for (int step = 0; step < 4; ++step) {  // copy, abstract copy, definition, declaration
      if (const auto found = scopes_.find(die.addr); found != scopes_.end()) return found->second;
      Dwarf_Attribute link;
      if (dwarf_attr(&die, DW_AT_abstract_origin, &link) == nullptr &&
          dwarf_attr(&die, DW_AT_specification, &link) == nullptr)
        break;
      if (dwarf_formref_die(&link, &die) == nullptr) break;
    }
    return "";
  }

  void read_functions(Dwarf_Die& parent) {
    dwarf::for_each_child(parent, [&](Dwarf_Die& die) {
      if (dwarf_tag(&die) == DW_TAG_subprogram || dwarf_tag(&die) == DW_TAG_inlined_subroutine)
        add_function(die);
      read_functions(die);
    });
  }

  void add_function(Dwarf_Die& die) {
    CodeFunction function{.ranges = ranges_of(die), .ignores_case = is_fortran_};
    if (function.ranges.empty()) return;
    function.symbol = dwarf::string_attribute(die, DW_AT_linkage_name);
    function.name = (function.symbol.starts_with("_Z") ? "" : scope_of(die)) + dwarf::function_name(die);
    function.file = file_number(dwarf_decl_file(&die));
    int line = 0;
    dwarf_decl_line(&die, &line);
    function.line = line;
    Dwarf_Addr entry = 0;
    function.entry = dwarf_entrypc(&die, &entry) == 0 ? entry + bias_ : function.ranges.front().begin;
    function.is_inlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
    if (function.is_inlined) {
      function.call_file = file_number(
          dwarf_filesrc(sources_, dwarf::number_attribute(die, DW_AT_call_file), nullptr, nullptr));
      function.call_line = dwarf::number_attribute(die, DW_AT_call_line);
    }
    map_.functions.push_back(std::move(function));
  }

  void read_symbols(Dwfl_Module* module) {
    std::unordered_map<uint64_t, size_t> described;
    for (size_t i = 0; i < map_.functions.size(); ++i)
      if (!map_.functions[i].is_inlined) described.emplace(map_.functions[i].entry, i);
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; ++i) {
      GElf_Sym entry{};
      GElf_Addr address = 0;
      std::string name =
          dwarf::text(dwfl_module_getsym_info(module, i, &entry, &address, nullptr, nullptr, nullptr));
      name = name.substr(0, name.find('@'));
      if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || entry.st_size == 0 ||
          name.find(".cold") != std::string::npos)
        continue;
      if (const auto known = described.find(address); known != described.end()) {
        CodeFunction& function = map_.functions[known->second];
        if (function.symbol.empty() || name.find(".part.") != std::string::npos) function.symbol = name;
        continue;
      }
      map_.functions.push_back(
          {.name = demangled(name.substr(0, name.find('.'))),
           .symbol = name,
           .entry = address,
           .ranges = {{address, address + entry.st_size}},
           .ignores_case = name.ends_with('_') || name.find("_MOD_") != std::string::npos});
    }
  }

  CodeMap map_;
  Dwarf_Addr bias_ = 0;
  std::unordered_map<std::string, uint32_t> numbers_;

  // Of the unit that is being read:
  Path directory_;
  Dwarf_Files* sources_ = nullptr;
  bool is_fortran_ = false;
  std::unordered_map<const char*, uint32_t> unit_files_;
  std::unordered_map<void*, std::string> scopes_;
};

}  // namespace

bool CodeFunction::holds(uint64_t address) const {
  return std::ranges::any_of(ranges,
                             [&](CodeRange range) { return range.begin <= address && address < range.end; });
}

std::vector<std::set<uint32_t>> CodeMap::statement_lines() const {
  std::vector<std::set<uint32_t>> by_file(files.size());
  for (const CodeLine& row : lines)
    if (row.is_statement) by_file[row.file].insert(row.line);
  for (size_t file = 0; file < files.size(); ++file)
    if (file == 0 || dwarf::is_system_header(files[file])) by_file[file].clear();
  return by_file;
}

CodeMap read_code_map(const Path& binary) {
  std::error_code problem;
  const Path real = canonical(binary, problem);
  if (problem) throw Error("{}: cannot read: {}", binary.string(), problem.message());
  if (is_regular_file(real))
    if (const dwarf::OpenBinary file(real); file.module != nullptr) return CodeMapReader(file).take();
  throw Error("{}: is not a compiled program or library", binary.string());
}

CodeMap read_code_map(const Binary& binary) {
  const dwarf::OpenBinary file(binary.path);
  file.expect(binary);
  return CodeMapReader(file).take();
}

}  // namespace rankscope
