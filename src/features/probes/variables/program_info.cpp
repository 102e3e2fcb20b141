#include "features/probes/variables/program_info.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace rankscope::probes {
namespace {

/// From a copy to the abstract entry, and from a definition to its declaration.
template <class Value>
const Value* find_with_origins(const std::map<void*, Value>& known, Dwarf_Die entry) {
  for (int step = 0; step < 4; ++step) {
    if (const auto found = known.find(entry.addr); found != known.end()) return &found->second;
    Dwarf_Attribute link;
    if ((dwarf_attr(&entry, DW_AT_abstract_origin, &link) == nullptr &&
         dwarf_attr(&entry, DW_AT_specification, &link) == nullptr) ||
        dwarf_formref_die(&link, &entry) == nullptr)
      break;
  }
  return nullptr;
}

bool is_structure(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

}  // namespace

std::optional<Dwarf_Die> linked_entry(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute link;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, attribute, &link), &entry) == nullptr) return {};
  return entry;
}

std::optional<int64_t> constant_attribute(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  if (dwarf_attr_integrate(&entry, attribute, &found) == nullptr) return {};
  constexpr std::array<unsigned, 7> forms = {DW_FORM_data1,         DW_FORM_data2, DW_FORM_data4,
                                             DW_FORM_data8,         DW_FORM_sdata, DW_FORM_udata,
                                             DW_FORM_implicit_const};
  Dwarf_Word value = 0;
  if (std::ranges::count(forms, dwarf_whatform(&found)) == 0 || dwarf_formudata(&found, &value) != 0)
    return {};
  return static_cast<int64_t>(value);
}

bool has_attribute(Dwarf_Die entry, unsigned attribute) {
  return dwarf_hasattr_integrate(&entry, attribute) != 0;
}
std::string name_of_entry(Dwarf_Die entry) { return dwarf::text(dwarf_diename(&entry)); }
int tag_of(Dwarf_Die entry) { return dwarf_tag(&entry); }

std::vector<Dwarf_Die> children_of(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  dwarf::for_each_child(entry, [&](Dwarf_Die& child) { children.push_back(child); });
  return children;
}

bool is_in_fortran(Dwarf_Die entry) {
  constexpr std::array languages = {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
                                    DW_LANG_Fortran03, DW_LANG_Fortran08};
  // With link-time optimisation, the unit of a copy says nothing.
  entry = linked_entry(entry, DW_AT_abstract_origin).value_or(entry);
  Dwarf_Die unit;
  return dwarf_diecu(&entry, &unit, nullptr, nullptr) != nullptr &&
         std::ranges::count(languages, dwarf_srclang(&unit)) > 0;
}

std::string type_in_words(std::optional<Dwarf_Die> type) {
  std::string ending;
  for (int step = 0; type && step < 16; ++step, type = linked_entry(*type, DW_AT_type)) {
    if (const std::string name = name_of_entry(*type); !name.empty()) return name + ending;
    const int tag = tag_of(*type);
    const bool is_fortran = is_in_fortran(*type);
    if (tag == DW_TAG_string_type) return "character" + ending;
    if (is_structure(tag)) return "struct" + ending;
    if (tag == DW_TAG_pointer_type && !is_fortran) ending.insert(0, "*");
    if (tag != DW_TAG_array_type) continue;
    std::string dimensions;
    for (size_t left = children_of(*type).size(); left > 0; --left)
      dimensions += !is_fortran ? "[]" : dimensions.empty() ? ":" : ",:";
    ending += is_fortran ? "(" + dimensions + ")" : dimensions;
  }
  return "void" + ending;
}

ProgramInfo::ProgramInfo(const std::string& binary) : file_(binary) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(file_.module, unit, &bias)) != nullptr;) {
    uint8_t type = 0;
    Dwarf_Die split{};
    dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    units_.push_back(type == DW_UT_skeleton && split.addr != nullptr ? split : *unit);
    read_scope(units_.back(), "", units_.back().addr);
  }
  for (GlobalVariable& global : globals_)
    if (global.scope.empty()) global.scope = scope_of(global.entry);
  read_elf();
}

void ProgramInfo::read_scope(Dwarf_Die parent, const std::string& scope, void* unit) {
  const bool is_in_function = tag_of(parent) == DW_TAG_subprogram;
  for (Dwarf_Die entry : children_of(parent)) {
    const int tag = tag_of(entry);
    const bool is_variable = tag == DW_TAG_variable || tag == DW_TAG_constant;
    const bool is_declared = dwarf_hasattr(&entry, DW_AT_declaration) != 0;
    if (is_in_function && tag != DW_TAG_subprogram) continue;
    if (!scope.empty() && (tag == DW_TAG_subprogram || is_declared)) scopes_[entry.addr] = scope;
    if (tag == DW_TAG_subprogram && is_in_fortran(entry)) {
      if (is_in_function) hosts_[entry.addr] = parent;
      read_scope(entry, scope, unit);
    }
    if (is_variable && (!is_declared || has_attribute(entry, DW_AT_const_value)))
      globals_.push_back({scope, name_of_entry(entry), entry, unit});
    if (tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_common_block && !is_structure(tag))
      continue;
    const std::string name = tag == DW_TAG_common_block ? "" : name_of_entry(entry);
    if (is_structure(tag) && !is_declared) structures_.try_emplace(scope + name, entry);
    read_scope(entry, name.empty() ? scope : scope + name + "::", unit);
  }
}

void ProgramInfo::read_relocations(Elf* elf, Elf_Scn* section, const GElf_Shdr& header) {
  Elf_Scn* table = elf_getscn(elf, header.sh_link);
  GElf_Shdr of_table;
  if (gelf_getshdr(table, &of_table) == nullptr) return;
  GElf_Rela relocation;
  for (int index = 0; gelf_getrela(elf_getdata(section, nullptr), index, &relocation) != nullptr; ++index) {
    const auto type = GELF_R_TYPE(relocation.r_info);
    GElf_Sym symbol;
    if ((type != R_X86_64_GLOB_DAT && type != R_X86_64_COPY) ||
        gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) ==
            nullptr)
      continue;
    symbols_[dwarf::text(elf_strptr(elf, of_table.sh_link, symbol.st_name))] = {
        symbol.st_value, symbol.st_size, type == R_X86_64_GLOB_DAT ? relocation.r_offset : 0};
  }
}

void ProgramInfo::read_elf() {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(file_.module, &bias);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;)
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_RELA)
      read_relocations(elf, section, header);
  bool is_program = false;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    is_program = is_program || segment.p_type == PT_INTERP;
    if (segment.p_type != PT_TLS) continue;
    const uint64_t padding =
        -(segment.p_vaddr + segment.p_memsz) & (std::max<uint64_t>(segment.p_align, 1) - 1);
    thread_offset_ = -static_cast<int64_t>(segment.p_memsz + padding);
  }
  if (!is_program) thread_offset_.reset();
}

std::string ProgramInfo::scope_of(Dwarf_Die entry) const {
  const std::string* scope = find_with_origins(scopes_, entry);
  return scope != nullptr ? *scope : "";
}

std::optional<Dwarf_Die> ProgramInfo::host_of(Dwarf_Die function) const {
  const Dwarf_Die* host = find_with_origins(hosts_, function);
  return host != nullptr ? std::optional(*host) : std::nullopt;
}

std::optional<Dwarf_Die> ProgramInfo::plain_type(std::optional<Dwarf_Die> type) const {
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return {};
  if (!is_structure(tag_of(*type)) || dwarf_hasattr(&*type, DW_AT_declaration) == 0) return type;
  const auto defined = structures_.find(scope_of(*type) + name_of_entry(*type));
  return defined != structures_.end() ? defined->second : *type;
}

std::vector<Dwarf_Op> ProgramInfo::frame_rule(uint64_t address) const {
  for (const auto table : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(table(file_.module, &bias), address, &frame) != 0) continue;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &steps, &count) == 0) return {steps, steps + count};
  }
  return {};
}

const ProgramInfo::Symbol* ProgramInfo::symbol_named(const std::string& name) const {
  const auto found = symbols_.find(name);
  return found != symbols_.end() ? &found->second : nullptr;
}

const ProgramInfo::Symbol* ProgramInfo::slot_for(uint64_t address) const {
  for (const auto& [name, symbol] : symbols_)
    if (symbol.slot != 0 && symbol.address != 0 && address - symbol.address < symbol.size) return &symbol;
  return nullptr;
}

}  // namespace rankscope::probes
