// The recorder's dealings with the dynamic loader. This file is always optimised: see `dlsym` below.
#include "recorder/core/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>

#include "recorder/core/files.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/support.hpp"
#include "recorder/mpi/rebinding.hpp"
#include "recorder/probes/probes.hpp"

namespace rankscope::recorder {
namespace {

using Lookup = void* (*)(void*, const char*);

Lookup system_lookup() {
  static std::atomic<Lookup> lookup;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"})
    if (lookup == nullptr) lookup = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
  return lookup;
}

struct NthModule {
  int skip;
  Path name;
};

int copy_name(dl_phdr_info* info, size_t /*size*/, void* wanted) {
  auto& nth = *static_cast<NthModule*>(wanted);
  if (nth.skip-- > 0) return 0;
  std::snprintf(nth.name.data(), nth.name.size(), "%s", info->dlpi_name);
  return 1;
}

void* find_in_library(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* symbol = system_dlsym(handle, name);
  if (symbol != nullptr && !is_in_recorder(symbol)) return symbol;  // left open, so that it stays valid
  dlclose(handle);
  return nullptr;
}

/// A program that asks an MPI library for a function by name goes round the preloaded wrappers.
[[gnu::noinline]] void* redirect_to_wrapper(void* handle, const char* name) {
  void* asked_for = system_dlsym(handle, name);
  if (asked_for == nullptr) return nullptr;
  const KeepErrno keep;
  void* stand_in = stand_in_for(name, asked_for);
  dlerror();
  return stand_in;
}

/// MPI libraries rewrite the code of the `mmap` that they find by name, and must find the one that they would
/// have found without the recorder.
[[gnu::noinline]] void* pass_over_wrapper(const char* name) {
  void* first = system_dlsym(RTLD_DEFAULT, name);
  return is_in_recorder(first) ? system_dlsym(RTLD_NEXT, name) : first;
}

}  // namespace

[[gnu::noinline]] void* system_dlsym(void* handle, const char* name) {
  void* volatile symbol = system_lookup()(handle, name);  // no tail call: the caller must be this library
  return symbol;
}

bool is_in_recorder(const void* address) {
  Dl_info theirs{};
  Dl_info ours{};
  return dladdr(address, &theirs) != 0 && dladdr(reinterpret_cast<void*>(&copy_name), &ours) != 0 &&
         theirs.dli_fbase == ours.dli_fbase;
}

void* find_hidden_symbol(const char* name) {
  const KeepErrno keep;
  void* symbol = system_dlsym(RTLD_NEXT, name);
  // One name at a time, because dlopen may not be called from inside dl_iterate_phdr.
  for (int index = 1; symbol == nullptr; ++index) {
    NthModule module{index, {}};
    if (dl_iterate_phdr(copy_name, &module) == 0) break;
    symbol = find_in_library(module.name.data(), name);
  }
  dlerror();
  return symbol;
}

}  // namespace rankscope::recorder

RANKSCOPE_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  using namespace rankscope::recorder;
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT) {
    rebind_new_modules(handle);  // `dlopen` cannot be wrapped, since where it searches depends on its caller
    if (*name == 'M' && is_mpi_name(name)) return redirect_to_wrapper(handle, name);
  }
  if (handle == RTLD_DEFAULT && std::string_view(name) == "mmap") return pass_over_wrapper(name);
  // This must be a tail call, because RTLD_NEXT and RTLD_DEFAULT depend on who is calling.
  return system_lookup()(handle, name);
}

RANKSCOPE_EXPORT int dlclose(void* handle) noexcept {
  using namespace rankscope::recorder;
  static std::atomic<int (*)(void*)> next;
  if (next == nullptr) next = reinterpret_cast<int (*)(void*)>(system_dlsym(RTLD_NEXT, "dlclose"));
  rebind_new_modules(nullptr);
  const int result = next.load()(handle);
  ++unload_count;
  probes::after_unloading();
  if (result == 0) rebind_new_modules(nullptr);  // so that it counts as new if it is loaded again
  return result;
}
