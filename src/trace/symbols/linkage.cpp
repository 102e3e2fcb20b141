#include "trace/symbols/linkage.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace rankscope {
namespace {

void read_section(Elf* elf, Elf_Scn* section, std::string_view symbol, Linkage& linkage) {
  GElf_Shdr header{};
  if (gelf_getshdr(section, &header) == nullptr ||
      (header.sh_type != SHT_DYNAMIC && header.sh_type != SHT_SYMTAB))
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
    linkage.defines_symbol |= defined.st_shndx != SHN_UNDEF && name(defined.st_name) == symbol;
}

}  // namespace

std::optional<Linkage> read_linkage(const Path& file, std::string_view symbol) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  std::optional<Linkage> linkage;
  if (elf_kind(elf) == ELF_K_ELF) {
    linkage.emplace();
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;)
      read_section(elf, section, symbol, *linkage);
  }
  elf_end(elf);
  close(descriptor);
  return linkage;
}

}  // namespace rankscope
