#include "recorder/core/absent_functions.hpp"

#include <dlfcn.h>

#include <atomic>
#include <span>
#include <string_view>

#include "recorder/core/image.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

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

int add_weak_references(dl_phdr_info* info, size_t /*size*/, void* given) {
  auto& found = *static_cast<WeakReferences*>(given);
  const Image image = image_of(*info);
  image.for_each_import([&](const char* name, const Symbol& symbol, uintptr_t* address) {
    if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK && found.recorder.holds(*address) &&
        found.all.reserve(found.count + 1) != nullptr)
      found.all.data()[found.count++] = {image, name, address};
  });
  return 0;
}

void clear_weak_references(const Image& recorder) {
  WeakReferences references{recorder, {}};
  dl_iterate_phdr(add_weak_references, &references);  // nothing may be looked up from within this
  for (const WeakReference& reference : std::span(references.all.data(), references.count))
    if (!std::string_view(reference.name).starts_with("rankscope_") &&
        find_hidden_symbol(reference.name) == nullptr)
      reference.image.store(reference.address, 0);
  references.all.release();
}

/// The loader passes over a symbol whose value is 0.
void withdraw_wrappers(const Image& recorder, void* mpi_library) {
  const uint32_t count = recorder.table<const uint32_t>(DT_HASH)[1];
  for (Symbol& symbol : std::span(recorder.table<Symbol>(DT_SYMTAB), count)) {
    const char* name = recorder.table<const char>(DT_STRTAB) + symbol.st_name;
    const bool is_mpi =
        std::string_view(name).starts_with("MPI") || std::string_view(name).starts_with("PMPI");
    if (is_mpi && system_dlsym(mpi_library, name) == nullptr && system_dlsym(RTLD_NEXT, name) == nullptr)
      recorder.store(&symbol.st_value, 0);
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
