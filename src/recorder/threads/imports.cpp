#include "recorder/threads/imports.hpp"

#include <algorithm>

namespace rankscope::recorder::threads {

std::optional<LoadedModule> module_around(const void* address) {
  struct Search {
    const void* address;
    std::optional<LoadedModule> found;
  } search{address, {}};
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* given) {
    auto& [wanted, found] = *static_cast<Search*>(given);
    LoadedModule module{.bias = info->dlpi_addr, .name = info->dlpi_name};
    for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) module.dynamic = reinterpret_cast<const ElfW(Dyn)*>(begin);
      if (segment.p_type != PT_LOAD) continue;
      module.begin = std::min(module.begin, begin);
      module.end = std::max(module.end, begin + segment.p_memsz);
    }
    if (wanted == nullptr || module.holds(wanted)) found = module;
    return found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

ImportTables import_tables(const LoadedModule& module) {
  const auto value = [&](int tag) -> uintptr_t {
    for (const ElfW(Dyn)* entry = module.dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
  };
  // The loader relocates these entries only where it may write them.
  const auto address = [&](int tag) { return value(tag) + (value(tag) < module.begin ? module.bias : 0); };
  const auto relocations = [&](int tag, int size_tag) {
    return std::span(reinterpret_cast<const ElfW(Rela)*>(address(tag)), value(size_tag) / sizeof(ElfW(Rela)));
  };
  if (value(DT_SYMTAB) == 0 || value(DT_PLTREL) == DT_REL) return {};
  return {reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB)),
          reinterpret_cast<const char*>(address(DT_STRTAB)), relocations(DT_JMPREL, DT_PLTRELSZ),
          relocations(DT_RELA, DT_RELASZ)};
}

}  // namespace rankscope::recorder::threads
