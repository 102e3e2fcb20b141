#include "symbols/debug_info.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/runtime_libraries.hpp"

namespace rankscope {
namespace {

std::string text(const char* value) { return value != nullptr ? value : ""; }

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

template <class Visit>
void for_each_child(Dwarf_Die& parent, const Visit& visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) visit(child);
}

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

std::string string_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return text(dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute)));
}

Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

std::string function_name(Dwarf_Die& die) {
  const std::string linkage = string_attribute(die, DW_AT_linkage_name);
  return linkage.starts_with("_Z") ? demangled(linkage) : string_attribute(die, DW_AT_name);
}

bool is_system_header(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos;
}

bool is_same_file(Dwfl_Module* module, const Binary& binary) {
  if (binary.build_id.empty()) {
    struct stat about{};
    return stat(binary.path.c_str(), &about) == 0 && static_cast<uint64_t>(about.st_size) == binary.size &&
           static_cast<uint64_t>(about.st_mtim.tv_sec) * 1'000'000'000 + about.st_mtim.tv_nsec ==
               binary.modified;
  }
  const unsigned char* bits = nullptr;
  GElf_Addr where = 0;
  std::string id;
  for (int i = 0, size = dwfl_module_build_id(module, &bits, &where); i < size; ++i)
    id += fmt::format("{:02x}", bits[i]);
  return id == binary.build_id;
}

}  // namespace

std::string demangled(const std::string& name) {
  constexpr std::string_view in_module = "_MOD_";  // gfortran's __module_MOD_procedure
  if (const size_t at = name.find(in_module); name.starts_with("__") && at != std::string::npos && at > 2)
    return name.substr(2, at - 2) + "::" + name.substr(at + in_module.size());
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), free);
  return plain ? plain.get() : name;
}

struct DebugInfo::State {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{nullptr, dwfl_end};
  Dwfl_Module* module = nullptr;
  Dwarf_Addr bias = 0;
  RangeMap units;  // .debug_aranges would do, but Clang leaves it out
  std::map<void*, RangeMap> functions_by_unit;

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
    Symbol symbol{.file = text(dwarf_linesrc(row, nullptr, nullptr)), .line = static_cast<uint32_t>(line)};
    std::vector<Dwarf_Die> chain = functions_around(*unit, address);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<Symbol> levels;
    for (;; chain.pop_back()) {
      if (!chain.empty()) symbol.function = function_name(chain.back());
      if (symbol.line == 0) symbol.file.clear();
      if (!symbol.file.starts_with('/')) symbol.directory = string_attribute(*unit, DW_AT_comp_dir);
      if (chain.size() <= 1 || !is_system_header(symbol.file)) levels.push_back(symbol);
      if (chain.size() <= 1) break;
      symbol = {.file = text(
                    dwarf_filesrc(files, number_attribute(chain.back(), DW_AT_call_file), nullptr, nullptr)),
                .line = static_cast<uint32_t>(number_attribute(chain.back(), DW_AT_call_line))};
    }
    symbol = levels.front();
    symbol.inlined_at.assign(levels.begin() + 1, levels.end());
    return symbol;
  }

  std::string from_symbol_table(uint64_t address) const {
    GElf_Off within = 0;
    GElf_Sym entry{};
    const std::string name =
        text(dwfl_module_addrinfo(module, address, &within, &entry, nullptr, nullptr, nullptr));
    return within < entry.st_size ? demangled(name.substr(0, name.find('@'))) : "";
  }
};

DebugInfo::DebugInfo(const Binary& binary) : state_(std::make_unique<State>()) {
  static const Dwfl_Callbacks callbacks = {dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                           dwfl_offline_section_address, nullptr};
  static const Dwfl_Callbacks without_debug_files = {
      dwfl_build_id_find_elf,
      [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
        return -1;
      },
      dwfl_offline_section_address, nullptr};
  State& state = *state_;
  const char* path = binary.path.c_str();
  struct stat about{};
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
    throw Error("{} is not on this machine", binary.path);
  state.session.reset(dwfl_begin(is_runtime_library(binary.path) ? &without_debug_files : &callbacks));
  state.module = dwfl_report_elf(state.session.get(), path, path, -1, 0, true);
  dwfl_report_end(state.session.get(), nullptr, nullptr);
  if (state.module == nullptr || !is_same_file(state.module, binary))
    throw Error("{} has changed since the run", binary.path);
  // Its lines would mean nothing to the user, and its separate debug file is slow to unpack.
  if (is_runtime_library(binary.path)) return;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(state.module, unit, &state.bias)) != nullptr;)
    state.units.add(*unit);
}

DebugInfo::~DebugInfo() = default;

Symbol DebugInfo::find(uint64_t offset) {
  Symbol symbol = state_->from_dwarf(offset - state_->bias);
  if (symbol.function.empty()) symbol.function = state_->from_symbol_table(offset);
  return symbol;
}

}  // namespace rankscope
