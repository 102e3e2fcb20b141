#include "recorder/core/absent_functions.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <atomic>
#include <span>
#include <string_view>

#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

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

  /// Also where the module's memory is read-only.
  void clear(uintptr_t* word) const {
    const auto address = reinterpret_cast<uintptr_t>(word);
    const uintptr_t page_size = getauxval(AT_PAGESZ);
    const uintptr_t page = address / page_size * page_size;
    const uint32_t flags = segment_at(address, PT_LOAD)->p_flags;
    const bool is_writable = (flags & PF_W) != 0 && segment_at(page + page_size - 1, PT_GNU_RELRO) == nullptr;
    const int rights = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (!is_writable && mprotect(reinterpret_cast<void*>(page), page_size, rights | PROT_WRITE) != 0) return;
    *word = 0;
    if (!is_writable) mprotect(reinterpret_cast<void*>(page), page_size, rights);
  }
};

Image image_of(const dl_phdr_info& info) { return {info.dlpi_addr, {info.dlpi_phdr, info.dlpi_phnum}}; }

Image own_image() {
  Image own;
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* found) {
    const Image& image = *static_cast<Image*>(found) = image_of(*info);
    return image.segment_at(reinterpret_cast<uintptr_t>(&own_image), PT_LOAD) != nullptr ? 1 : 0;
  };
  dl_iterate_phdr(visit, &own);
  return own;
}

struct WeakReference {
  Image image;
  const char* name;
  uintptr_t* address;
};

/// Those that lead into the recorder.
struct WeakReferences {
  Image recorder;
  Room<WeakReference> all;
  size_t count = 0;
};

int add_weak_references(dl_phdr_info* info, size_t /*size*/, void* references) {
  auto& [recorder, all, count] = *static_cast<WeakReferences*>(references);
  const Image image = image_of(*info);
  const auto* symbols = image.table<const Symbol>(DT_SYMTAB);
  const std::span relocations(image.table<const ElfW(Rela)>(DT_RELA),
                              image.entry(DT_RELASZ) / sizeof(ElfW(Rela)));
  // The first ones name no symbol.
  for (const ElfW(Rela) & relocation :
       relocations.subspan(std::min(image.entry(DT_RELACOUNT), relocations.size()))) {
    const Symbol& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
    auto* address = reinterpret_cast<uintptr_t*>(image.bias + relocation.r_offset);
    if (recorder.segment_at(*address, PT_LOAD) != nullptr && all.reserve(count + 1) != nullptr)
      all.data()[count++] = {image, image.table<const char>(DT_STRTAB) + symbol.st_name, address};
  }
  return 0;
}

void clear_weak_references(const Image& recorder) {
  WeakReferences references{recorder, {}};
  dl_iterate_phdr(add_weak_references, &references);  // nothing may be looked up from within this
  for (const WeakReference& reference : std::span(references.all.data(), references.count))
    if (!std::string_view(reference.name).starts_with("rankscope_") &&
        find_hidden_symbol(reference.name) == nullptr)
      reference.image.clear(reference.address);
  references.all.release();
}

/// The loader passes over a symbol whose value is 0.
void withdraw_wrappers(const Image& recorder, void* mpi_library) {
  const uint32_t count = recorder.table<const uint32_t>(DT_HASH)[1];
  for (Symbol& symbol : std::span(recorder.table<Symbol>(DT_SYMTAB), count)) {
    const char* name = recorder.table<const char>(DT_STRTAB) + symbol.st_name;
    const bool is_mpi =
        std::string_view(name).starts_with("MPI") || std::string_view(name).starts_with("PMPI");
    if (is_mpi && system_dlsym(mpi_library, name) == nullptr && find_hidden_symbol(name) == nullptr)
      recorder.clear(&symbol.st_value);
  }
  dlerror();
}

std::atomic<bool> knows_mpi;

void hide_from(const void* mpi_function) {
  const KeepErrno keep;
  const Image recorder = own_image();
  if (Dl_info mpi{}; mpi_function != nullptr && dladdr(mpi_function, &mpi) != 0 && !knows_mpi.exchange(true))
    withdraw_wrappers(recorder, dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
  clear_weak_references(recorder);
}

[[gnu::constructor]] void hide_at_start() {
  const void* linked = system_dlsym(RTLD_NEXT, "PMPI_Comm_rank");
  dlerror();
  hide_from(linked);
}

}  // namespace

void hide_absent_functions() {
  if (!knows_mpi) hide_from(find_hidden_symbol("PMPI_Comm_rank"));
}

}  // namespace rankscope::recorder
