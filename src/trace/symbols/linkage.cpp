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

/// False if the file cannot be read as ELF.
template <class Use>
bool for_each_section(const Path& file, const Use& use) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  const bool is_elf = elf_kind(elf) == ELF_K_ELF;
  for (Elf_Scn* section = nullptr; is_elf && (section = elf_nextscn(elf, section)) != nullptr;)
    use(elf, section);
  elf_end(elf);
  close(descriptor);
  return is_elf;
}

}  // namespace

std::optional<Linkage> read_linkage(const Path& file, Symbols symbols) {
  Linkage linkage;
  const auto read = [&](Elf* elf, Elf_Scn* section) { read_section(elf, section, symbols, linkage); };
  return for_each_section(file, read) ? std::optional(linkage) : std::nullopt;
}

bool is_compressed_with_zstd(const Path& file) {
  constexpr uint32_t zstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack
  bool found = false;
  for_each_section(file, [&](Elf*, Elf_Scn* section) {
    GElf_Chdr header{};
    found = found || (gelf_getchdr(section, &header) != nullptr && header.ch_type == zstd);
  });
  return found;
}

}  // namespace rankscope
