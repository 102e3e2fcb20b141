// The functions that a loaded module takes from others. It reads the module's own tables, and so needs
// neither `malloc` nor the lock that `dlopen` holds while it runs a library's constructors.
#pragma once

#include <link.h>

#include <optional>
#include <span>
#include <string_view>

namespace rankscope::recorder::threads {

struct LoadedModule {
  uintptr_t begin = UINTPTR_MAX, end = 0, bias = 0;
  const char* name = "";
  const ElfW(Dyn) * dynamic = nullptr;

  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) >= begin && reinterpret_cast<uintptr_t>(address) < end;
  }
};

/// For null, the program itself.
std::optional<LoadedModule> module_around(const void* address);

struct ImportTables {
  const ElfW(Sym) * symbols = nullptr;
  const char* names = nullptr;
  std::span<const ElfW(Rela)> lazy, eager;
};
ImportTables import_tables(const LoadedModule& module);

/// Calls `use(name, bound)` for the imports of the module around `address`. `bound` is null until the loader
/// has chosen a definition.
template <class Use>
void for_each_import(const void* address, const Use& use) {
  const auto module = module_around(address);
  if (!module) return;
  const ImportTables tables = import_tables(*module);
  for (const auto relocations : {tables.lazy, tables.eager})
    for (const ElfW(Rela) & relocation : relocations) {
      const size_t index = ELF64_R_SYM(relocation.r_info);
      if (index == 0 || tables.symbols[index].st_shndx != SHN_UNDEF ||
          ELF64_ST_TYPE(tables.symbols[index].st_info) > STT_FUNC || relocation.r_offset % sizeof(void*) != 0)
        continue;
      const void* bound = *reinterpret_cast<void* const*>(module->bias + relocation.r_offset);
      use(tables.names + tables.symbols[index].st_name, module->holds(bound) ? nullptr : bound);
    }
}

}  // namespace rankscope::recorder::threads
