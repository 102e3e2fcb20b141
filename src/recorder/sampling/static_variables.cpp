#include "recorder/sampling/static_variables.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "recorder/core/modules.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

Mutex variables_mutex;
WordMap<std::span<StaticVariable>> variables_by_module;

/// -1 if the module at that bias is gone.
int open_module(uintptr_t bias) {
  std::pair<uintptr_t, long> search{bias, -1};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* state) {
        auto& [wanted, file] = *static_cast<std::pair<uintptr_t, long>*>(state);
        if (info->dlpi_addr != wanted) return 0;
        file = syscall(SYS_openat, AT_FDCWD, *info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe",
                       O_RDONLY | O_CLOEXEC);
        return 1;
      },
      &search);
  return static_cast<int>(search.second);
}

/// Empty if they cannot be read. Release with `free`.
template <class T>
std::span<T> read_items(int file, uint64_t offset, uint64_t count) {
  constexpr uint64_t most = uint64_t{1} << 28;
  auto* items =
      static_cast<T*>(count > 0 && count < most / sizeof(T) ? std::malloc(count * sizeof(T)) : nullptr);
  const auto size = static_cast<long>(count * sizeof(T));
  if (items != nullptr && syscall(SYS_pread64, file, items, size, offset) == size) return {items, count};
  std::free(items);
  return {};
}

std::span<StaticVariable> variables_in(std::span<const Elf64_Sym> symbols, std::span<const char> names,
                                       uintptr_t bias) {
  constexpr size_t longest_name = 255;
  const auto is_variable = [&](const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0 &&
           symbol.st_shndx != SHN_UNDEF && symbol.st_name < names.size();
  };
  auto* all = static_cast<StaticVariable*>(
      std::calloc(1 + std::ranges::count_if(symbols, is_variable), sizeof(StaticVariable)));
  size_t count = 0;
  for (const Elf64_Sym& symbol : symbols)
    if (all != nullptr && is_variable(symbol))
      if (const char* name =
              strndup(&names[symbol.st_name], std::min(longest_name, names.size() - symbol.st_name)))
        all[count++] = {bias + symbol.st_value, symbol.st_size, name};
  std::ranges::sort(all, all + count, {}, &StaticVariable::address);
  return {all, count};
}

std::span<StaticVariable> read_variables(uintptr_t bias) {
  const int file = open_module(bias);
  Elf64_Ehdr header{};
  if (file < 0) return {};
  syscall(SYS_pread64, file, &header, sizeof header, 0);
  const auto sections = read_items<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end())
    table = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  std::span<StaticVariable> variables;
  if (table != sections.end() && table->sh_link < sections.size()) {
    const auto symbols = read_items<Elf64_Sym>(file, table->sh_offset, table->sh_size / sizeof(Elf64_Sym));
    const auto names =
        read_items<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
    variables = variables_in(symbols, names, bias);
    std::free(symbols.data());
    std::free(names.data());
  }
  std::free(sections.data());
  syscall(SYS_close, file);
  return variables;
}

}  // namespace

std::span<StaticVariable> static_variables_around(uintptr_t address) {
  const CodeAddress place = find_in_modules(address);
  if (place.module == 0 || place.origin != Origin::user || place.runtime != Runtime::none) return {};
  const Lock lock(variables_mutex);
  if (const auto* known = variables_by_module.find(place.module)) return *known;
  const std::span<StaticVariable> variables = read_variables(address - place.offset);
  variables_by_module.set(place.module, variables);
  return variables;
}

}  // namespace rankscope::recorder
