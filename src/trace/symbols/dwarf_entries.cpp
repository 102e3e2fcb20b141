#include "trace/symbols/dwarf_entries.hpp"

#include <sys/stat.h>

#include "base/error.hpp"
#include "base/runtime_libraries.hpp"
#include "trace/symbols/debug_info.hpp"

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
  return linkage.starts_with("_Z") ? demangled(linkage) : string_attribute(die, DW_AT_name);
}

bool is_system_header(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos;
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

}  // namespace rankscope::dwarf
