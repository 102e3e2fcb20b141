// The tables of a loaded module, for reading and amending what the loader has bound.
#pragma once

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <span>

#include "recorder/core/support.hpp"

namespace rankscope::recorder {

using Symbol = ElfW(Sym);

/// A loaded module, as the loader sees it.
struct Image {
  uintptr_t bias = 0;
  std::span<const ElfW(Phdr)> segments;

  const ElfW(Phdr) * segment_at(uintptr_t address, uint32_t type) const {
    for (const ElfW(Phdr) & segment : segments)
      if (segment.p_type == type && address - bias - segment.p_vaddr < segment.p_memsz) return &segment;
    return nullptr;
  }

  bool holds(uintptr_t address) const { return segment_at(address, PT_LOAD) != nullptr; }

  uintptr_t entry(int64_t tag) const {
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(bias + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  /// The loader adds the bias to these entries only where it can write them.
  template <class T>
  T* table(int64_t tag) const {
    const uintptr_t address = entry(tag);
    return reinterpret_cast<T*>(address != 0 && address < bias ? address + bias : address);
  }

  /// Calls `use(name, symbol, word)` for each word that is to hold the address of another module's symbol.
  template <class Use>
  void for_each_import(const Use& use) const {
    const auto* symbols = table<const Symbol>(DT_SYMTAB);
    const auto* names = table<const char>(DT_STRTAB);
    const auto relocations = [&](int64_t tag, int64_t size_tag) {
      return std::span(table<const ElfW(Rela)>(tag), entry(size_tag) / sizeof(ElfW(Rela)));
    };
    const auto eager = relocations(DT_RELA, DT_RELASZ);
    // The first ones name no symbol.
    for (const auto part :
         {eager.subspan(std::min(entry(DT_RELACOUNT), eager.size())), relocations(DT_JMPREL, DT_PLTRELSZ)})
      for (const ElfW(Rela) & relocation : part)
        if (const size_t index = ELF64_R_SYM(relocation.r_info);
            index != 0 && symbols[index].st_shndx == SHN_UNDEF)
          use(names + symbols[index].st_name, symbols[index],
              reinterpret_cast<uintptr_t*>(bias + relocation.r_offset));
  }

  /// Also where the module's memory is read-only.
  void store(uintptr_t* word, uintptr_t value) const {
    static Mutex mutex;
    const Lock lock(mutex);
    const auto address = reinterpret_cast<uintptr_t>(word);
    const uintptr_t page_size = getauxval(AT_PAGESZ);
    const uintptr_t page = address / page_size * page_size;
    const uint32_t flags = segment_at(address, PT_LOAD)->p_flags;
    const bool is_writable = (flags & PF_W) != 0 && segment_at(page + page_size - 1, PT_GNU_RELRO) == nullptr;
    const int rights = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (!is_writable && mprotect(reinterpret_cast<void*>(page), page_size, rights | PROT_WRITE) != 0) return;
    *word = value;
    if (!is_writable) mprotect(reinterpret_cast<void*>(page), page_size, rights);
  }
};

inline Image image_of(const dl_phdr_info& info) {
  return {info.dlpi_addr, {info.dlpi_phdr, info.dlpi_phnum}};
}

/// One that holds nothing, if no module has that address.
inline Image image_around(const void* address) {
  struct Search {
    uintptr_t address;
    Image found;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* given) {
    auto& [wanted, found] = *static_cast<Search*>(given);
    if (!image_of(*info).holds(wanted)) return 0;
    found = image_of(*info);
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

inline Image own_image() { return image_around(reinterpret_cast<void*>(&own_image)); }

}  // namespace rankscope::recorder
