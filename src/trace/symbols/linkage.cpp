#include "trace/symbols/linkage.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>

namespace rankscope {
namespace {

void read_section(Elf* elf, Elf_Scn* section, Symbols symbols, Linkage& linkage) {
  GElf_Shdr header{};
  if (gelf_getshdr(section, &header) == nullptr ||
      (header.sh_type != SHT_DYNAMIC && header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
    return;
  Elf_Data* data = elf_getdata(section, nullptr);
  const auto name = [&](size_t offset) {
    const char* text = elf_strptr(elf, header.sh_link, offset);
    return std::string_view(text != nullptr ? text : "");
  };
  GElf_Dyn entry{};
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i)
    if (entry.d_tag == DT_NEEDED) linkage.needed.emplace_back(name(entry.d_un.d_val));
  GElf_Sym defined{};
  for (int i = 0; gelf_getsym(data, i, &defined) != nullptr; ++i)
    if (defined.st_shndx != SHN_UNDEF && std::ranges::count(symbols, name(defined.st_name)) > 0)
      linkage.defined.emplace(name(defined.st_name));
}

}  // namespace

std::optional<Linkage> read_linkage(const Path& file, Symbols symbols) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  std::optional<Linkage> linkage;
  if (elf_kind(elf) == ELF_K_ELF) {
    linkage.emplace();
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;)
      read_section(elf, section, symbols, *linkage);
  }
  elf_end(elf);
  close(descriptor);
  return linkage;
}

}  // namespace rankscope
