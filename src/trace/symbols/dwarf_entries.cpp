#include "trace/symbols/dwarf_entries.hpp"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/runtime_libraries.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope::dwarf {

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
  if (linkage.starts_with("_Z")) return demangled(linkage);
  const std::string name = string_attribute(die, DW_AT_name);
  return name.ends_with('>') ? demangled(name) : name;  // a template's may be as long
}

bool is_system_header(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos;
}

Dwarf_Die entries_of(Dwarf_Die& unit) {
  uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  return type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

bool lacks_entries(Dwarf_Die& unit) {
  return entries_of(unit).addr == unit.addr && !split_file_of(unit).empty();
}

std::string split_file_of(Dwarf_Die& unit) {
  const std::string name =
      string_attribute(unit, DW_AT_dwo_name) + string_attribute(unit, DW_AT_GNU_dwo_name);
  return name.empty() ? name : (Path(string_attribute(unit, DW_AT_comp_dir)) / name).string();
}

OpenBinary::OpenBinary(const std::string& path) : identity{.path = path} {
  static const Dwfl_Callbacks callbacks = {dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                           dwfl_offline_section_address, nullptr};
  static const Dwfl_Callbacks without_debug_files = {
      dwfl_build_id_find_elf,
      [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
        return -1;
      },
      dwfl_offline_section_address, nullptr};
  struct stat about{};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode))
    throw Error("{} is not on this machine", path);
  identity.size = about.st_size;
  identity.modified = static_cast<uint64_t>(about.st_mtim.tv_sec) * 1'000'000'000 + about.st_mtim.tv_nsec;
  session.reset(dwfl_begin(is_runtime_library(path) ? &without_debug_files : &callbacks));
  module = dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session.get(), nullptr, nullptr);
  const unsigned char* bits = nullptr;
  GElf_Addr where = 0;
  for (int i = 0, size = dwfl_module_build_id(module, &bits, &where); i < size; ++i)
    identity.build_id += fmt::format("{:02x}", bits[i]);
}

void OpenBinary::expect(const Binary& ran) const {
  const bool is_same = ran.build_id.empty() ? identity.size == ran.size && identity.modified == ran.modified
                                            : identity.build_id == ran.build_id;
  if (module == nullptr || !is_same) throw Error("{} has changed since the run", ran.path);
}

std::vector<std::string> places_of_debug_file(const OpenBinary& binary) {
  const Path path = binary.identity.path;
  const Path folder = path.parent_path();
  const Path system = "/usr/lib/debug";
  GElf_Addr bias = 0;
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(dwfl_module_getelf(binary.module, &bias), &checksum);
  const std::string name = link != nullptr ? link : path.filename().string() + ".debug";
  std::vector<std::string> places = {path, folder / name, folder / ".debug" / name,
                                     system / folder.relative_path() / name};
  if (const std::string& id = binary.identity.build_id; id.size() > 2)
    places.push_back(system / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
  return places;
}

}  // namespace rankscope::dwarf
