#include "trace/symbols/debug_info.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/names.hpp"
#include "base/runtime_libraries.hpp"
#include "trace/symbols/demangle.hpp"
#include "trace/symbols/dwarf_entries.hpp"
#include "trace/symbols/linkage.hpp"

namespace rankscope {
namespace {

using dwarf::for_each_child;

/// Entries by the addresses that they cover.
class RangeMap {
 public:
  void add(Dwarf_Die die) {
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &low, &high)) > 0;)
      if (low != 0 && high > low) ranges_[low] = {high, die};  // the linker moves dropped code to 0
  }

  Dwarf_Die* find(Dwarf_Addr address) {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    auto& [end, die] = std::prev(after)->second;
    return address < end ? &die : nullptr;
  }

 private:
  std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> ranges_;
};

/// The symbol table in order of address, since libdw would search all of it for each one.
class SymbolMap {
 public:
  explicit SymbolMap(Dwfl_Module* module) {
    for (int index = 0, count = dwfl_module_getsymtab(module); index < count; ++index) {
      GElf_Sym symbol{};
      GElf_Addr begin = 0;
      const char* name = dwfl_module_getsym_info(module, index, &symbol, &begin, nullptr, nullptr, nullptr);
      if (name == nullptr || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF ||
          GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        continue;
      const int binding = GELF_ST_BIND(symbol.st_info);
      entries_.push_back({begin, begin + symbol.st_size,
                          binding == STB_GLOBAL ? 0
                          : binding == STB_WEAK ? 1
                                                : 2,
                          name});
    }
    // Of a function's names, the most public one stays.
    std::ranges::stable_sort(entries_, {},
                             [](const Entry& entry) { return std::pair(entry.begin, entry.privacy); });
    entries_.erase(std::ranges::unique(entries_, {}, &Entry::begin).begin(), entries_.end());
  }

  /// "" outside every symbol.
  std::string name_at(GElf_Addr address) const {
    const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::begin);
    if (after == entries_.begin() || address >= after[-1].end) return "";
    const std::string name = after[-1].name;
    return demangled(name.substr(0, name.find('@')));
  }

 private:
  struct Entry {
    GElf_Addr begin, end;
    int privacy;
    const char* name;
  };
  std::vector<Entry> entries_;
};

/// Functions nest in namespaces, Fortran modules and other functions, so this looks everywhere.
void add_functions(Dwarf_Die& parent, RangeMap& functions) {
  for_each_child(parent, [&](Dwarf_Die& die) {
    if (dwarf_tag(&die) == DW_TAG_subprogram) functions.add(die);
    if (dwarf_tag(&die) != DW_TAG_inlined_subroutine) add_functions(die, functions);
  });
}

void add_inlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& chain) {
  for_each_child(parent, [&](Dwarf_Die& die) {
    const bool holds = dwarf_haspc(&die, address) == 1;
    if (holds && dwarf_tag(&die) == DW_TAG_inlined_subroutine) chain.push_back(die);
    if (holds || dwarf_tag(&die) == DW_TAG_lexical_block) add_inlined(die, address, chain);
  });
}

bool is_outlined(const std::string& name) {
  return name.find("._omp_fn.") != std::string::npos || name.find(".omp_") != std::string::npos;
}

bool is_entry_of_body(Dwarf_Die& function, Dwarf_Addr address) {
  Dwarf_Addr base = 0, low = 0, high = 0;
  return dwarf_ranges(&function, 0, &base, &low, &high) > 0 && low == address &&
         is_outlined(dwarf::function_name(function));
}

/// Several lines may begin at one address. At the entry of an outlined body, the first is the directive's.
std::optional<Symbol> first_line_at(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return std::nullopt;
  for (size_t index = 0; index < count; ++index) {
    Dwarf_Line* row = dwarf_onesrcline(lines, index);
    Dwarf_Addr at = 0;
    bool ends = false;
    int line = 0;
    if (dwarf_lineaddr(row, &at) == 0 && at == address && dwarf_lineendsequence(row, &ends) == 0 && !ends &&
        dwarf_lineno(row, &line) == 0)
      return Symbol{.file = dwarf::text(dwarf_linesrc(row, nullptr, nullptr)),
                    .line = static_cast<uint32_t>(line)};
  }
  return std::nullopt;
}

/// The function that begins last before the body does, in the same file.
void find_enclosing(Dwarf_Die& parent, Dwarf_Die& body, int& best_line, std::string& best) {
  int body_line = 0;
  dwarf_decl_line(&body, &body_line);
  for_each_child(parent, [&](Dwarf_Die& die) {
    if (dwarf_tag(&die) == DW_TAG_namespace || dwarf_tag(&die) == DW_TAG_module)
      find_enclosing(die, body, best_line, best);
    int line = 0;
    if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration) != 0 ||
        dwarf_decl_line(&die, &line) != 0 || line > body_line || line <= best_line ||
        dwarf::number_attribute(die, DW_AT_decl_file) != dwarf::number_attribute(body, DW_AT_decl_file))
      return;
    if (const std::string name = dwarf::function_name(die); !name.empty() && !is_outlined(name)) {
      best_line = line;
      best = name;
    }
  });
}

/// GCC keeps the name of the function around an outlined body, though in the linker's form. Clang may not.
std::string written_name(Dwarf_Die& unit, Dwarf_Die& function) {
  std::string name = dwarf::function_name(function);
  if (!is_outlined(name)) return name;
  if (name.starts_with('.')) {
    int line = 0;
    find_enclosing(unit, function, line, name);
    return name;
  }
  // As debug information names a static function, and one of a Fortran module.
  const std::string plain = demangled(name);
  if (name.starts_with("_ZL")) return short_function(plain);
  return name.find("_MOD_") != std::string::npos ? plain.substr(plain.rfind(':') + 1) : plain;
}

}  // namespace

struct DebugInfo::State {
  dwarf::OpenBinary file;
  Dwarf_Addr bias = 0;
  RangeMap units;  // .debug_aranges would do, but Clang leaves it out
  std::map<void*, RangeMap> functions_by_unit;
  std::optional<SymbolMap> symbols;
  bool has_units = false;
  std::set<std::string> missing_parts;  // of split DWARF

  std::vector<Dwarf_Die> functions_around(Dwarf_Die& unit, Dwarf_Addr address) {
    const auto [functions, is_new] = functions_by_unit.try_emplace(unit.addr);
    if (is_new) add_functions(unit, functions->second);
    Dwarf_Die* outermost = functions->second.find(address);
    if (outermost == nullptr) return {};
    std::vector chain{*outermost};
    add_inlined(*outermost, address, chain);
    return chain;
  }

  Symbol from_dwarf(Dwarf_Addr address) {
    Dwarf_Die* unit = units.find(address);
    Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(unit, address) : nullptr;
    int line = 0;
    if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
    Symbol symbol{.file = dwarf::text(dwarf_linesrc(row, nullptr, nullptr)),
                  .line = static_cast<uint32_t>(line)};
    Dwarf_Die entries = dwarf::entries_of(*unit);
    if (dwarf::lacks_entries(*unit)) missing_parts.insert(dwarf::split_file_of(*unit));
    std::vector<Dwarf_Die> chain = functions_around(entries, address);
    if (!chain.empty() && is_entry_of_body(chain.front(), address)) {
      chain.resize(1);
      symbol = first_line_at(*unit, address).value_or(symbol);
    }
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<Symbol> levels;
    for (;; chain.pop_back()) {
      if (!chain.empty()) symbol.function = written_name(entries, chain.back());
      if (symbol.line == 0) symbol.file.clear();
      if (!symbol.file.starts_with('/')) symbol.directory = dwarf::string_attribute(*unit, DW_AT_comp_dir);
      if (chain.size() <= 1 || !dwarf::is_system_header(symbol.file)) levels.push_back(symbol);
      if (chain.size() <= 1) break;
      symbol = {.file = dwarf::text(dwarf_filesrc(
                    files, dwarf::number_attribute(chain.back(), DW_AT_call_file), nullptr, nullptr)),
                .line = static_cast<uint32_t>(dwarf::number_attribute(chain.back(), DW_AT_call_line))};
    }
    symbol = levels.front();
    symbol.inlined_at.assign(levels.begin() + 1, levels.end());
    return symbol;
  }

  std::string from_symbol_table(uint64_t address) {
    if (!symbols) symbols.emplace(file.module);
    return symbols->name_at(address);
  }
};

DebugInfo::DebugInfo(const Binary& binary)
    : state_(std::make_unique<State>(State{.file = dwarf::OpenBinary(binary.path)})) {
  State& state = *state_;
  state.file.expect(binary);
  // Its lines would mean nothing to the user, and its separate debug file is slow to unpack.
  if (is_runtime_library(binary.path)) return;
  for (Dwarf_Die* unit = nullptr;
       (unit = dwfl_module_nextcu(state.file.module, unit, &state.bias)) != nullptr;) {
    state.units.add(*unit);
    state.has_units = true;
  }
}

DebugInfo::~DebugInfo() = default;

Symbol DebugInfo::find(uint64_t offset) {
  Symbol symbol = state_->from_dwarf(offset - state_->bias);
  if (symbol.function.empty()) symbol.function = state_->from_symbol_table(offset);
  return symbol;
}

DebugGap DebugInfo::gap() const {
  const State& state = *state_;
  const std::string& path = state.file.identity.path;
  if (!state.missing_parts.empty())
    return {"its split debug information is missing, such as " + *state.missing_parts.begin() +
                ", so inlined functions go by the names of their callers",
            {state.missing_parts.begin(), state.missing_parts.end()}};
  if (state.has_units || is_runtime_library(path)) return {};
  DebugGap gap{.files = dwarf::places_of_debug_file(state.file)};
  const char* separate = nullptr;
  dwfl_module_info(state.file.module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &separate);
  if (is_compressed_with_zstd(path) || (separate != nullptr && is_compressed_with_zstd(separate)))
    gap.reason =
        "its debug information is compressed with zstd, which this build's elfutils cannot read, so it has "
        "no "
        "lines; objcopy --decompress-debug-sections mends that";
  return gap;
}

}  // namespace rankscope
