#include "recorder/threads/gomp_runtime.hpp"

#include <dlfcn.h>

#include "recorder/core/loader.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::threads {
namespace {

#define RANKSCOPE_NAME(name) #name,
constexpr std::array entry_names = {RANKSCOPE_GOMP_ENTRIES(RANKSCOPE_NAME)};
#undef RANKSCOPE_NAME

// These lists only grow, and take no lock: a worker must not wait for a thread that is in the loader.
struct Known {
  GompRuntime runtime;
  Known* next = nullptr;
};
std::atomic<Known*> known_runtimes;

struct Binding {
  LoadedModule module;
  const GompRuntime* runtime = nullptr;  ///< null if the module has no use for one
  std::atomic<uint32_t> unloads = 0;
  Binding* next = nullptr;
};
std::atomic<Binding*> bindings;

constinit GompRuntime no_runtime;

template <class Node>
void push(std::atomic<Node*>& list, Node* node) {
  node->next = list;
  while (!list.compare_exchange_weak(node->next, node)) {
  }
}

const GompRuntime* known_around(const void* address) {
  for (const Known* known = known_runtimes; known != nullptr; known = known->next)
    if (known->runtime.module.holds(address)) return &known->runtime;
  return nullptr;
}

void fill(GompRuntime& runtime, void* handle) {
  for (size_t i = 0; i < entry_names.size(); ++i) runtime.entries[i] = system_dlsym(handle, entry_names[i]);
  // By where the functions lie, since a program may be linked with both kinds.
  const void* start = runtime.entries[static_cast<size_t>(Gomp::GOMP_barrier)];
  if (start != nullptr) runtime.module = module_around(start).value_or(LoadedModule());
  runtime.is_libgomp = start != nullptr && !runtime.module.holds(system_dlsym(handle, "__kmpc_fork_call"));
}

/// The library around `address` stays open, so that its functions stay valid.
const GompRuntime* runtime_around(const void* address) {
  if (address == nullptr) return nullptr;
  if (const GompRuntime* known = known_around(address)) return known;
  const auto module = module_around(address);
  void* handle = module && *module->name != '\0' ? dlopen(module->name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  Known* known = handle != nullptr ? allocate<Known>() : nullptr;
  if (known == nullptr) return nullptr;
  fill(known->runtime, handle);
  known->runtime.module = *module;
  push(known_runtimes, known);
  return &known->runtime;
}

/// What the loader would choose now: the global scope first, and then the module's own libraries.
const void* definition_for(const LoadedModule& module, const char* name) {
  if (const void* global = system_dlsym(RTLD_NEXT, name)) return global;
  void* handle = *module.name != '\0' ? dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  const void* local = handle != nullptr ? system_dlsym(handle, name) : nullptr;
  return local != nullptr ? local : find_hidden_symbol(name);
}

/// The module's other OpenMP functions may be bound already, and then show the way.
const GompRuntime* runtime_of(const LoadedModule& module, const void* code) {
  const auto own = module_around(&no_runtime).value_or(LoadedModule());
  if (own.holds(code)) return nullptr;
  if (const GompRuntime* itself = known_around(code)) return itself;
  const char* wanted = nullptr;
  const void* bound = nullptr;
  for_each_import(code, [&](std::string_view name, const void* definition) {
    if (!name.starts_with("GOMP_") && !name.starts_with("omp_")) return;
    wanted = name.data();
    if (definition != nullptr && !own.holds(definition)) bound = definition;
  });
  if (wanted == nullptr) return nullptr;
  if (bound != nullptr) return runtime_around(bound);
  return current_runtime != nullptr ? current_runtime : runtime_around(definition_for(module, wanted));
}

const GompRuntime* bound_runtime(const void* code) {
  const uint32_t unloads = unload_count;
  Binding* binding = bindings;
  while (binding != nullptr && !binding->module.holds(code)) binding = binding->next;
  if (binding != nullptr && binding->unloads == unloads) return binding->runtime;
  const KeepErrno keep;
  const auto module = module_around(code);
  if (!module) return nullptr;
  if (binding != nullptr && binding->module.name == module->name &&
      binding->module.dynamic == module->dynamic && binding->module.end == module->end) {
    binding->unloads = unloads;
    return binding->runtime;
  }
  const GompRuntime* runtime = runtime_of(*module, code);
  dlerror();
  if (auto* added = allocate<Binding>()) {
    added->module = *module;
    added->runtime = runtime;
    added->unloads = unloads;
    push(bindings, added);
  }
  return runtime;
}

[[gnu::constructor]] void find_linked_runtime() {
  static GompRuntime linked;
  const KeepErrno keep;
  // Constructors that ran earlier may have loaded one, which then is not every module's.
  if (known_runtimes == nullptr && system_dlsym(RTLD_NEXT, "GOMP_barrier") != nullptr) {
    fill(linked, RTLD_NEXT);
    if (*linked.module.name != '\0') dlopen(linked.module.name, RTLD_LAZY | RTLD_NOLOAD);
    linked_runtime = &linked;
  }
  dlerror();
}

}  // namespace

const GompRuntime& find_runtime(const void* code) {
  if (const GompRuntime* bound = bound_runtime(code)) return *bound;
  // The call was a jump at the end of a function, and `code` is that function's caller.
  if (current_runtime != nullptr) return *current_runtime;
  if (const Known* newest = known_runtimes) return newest->runtime;
  const GompRuntime* any = runtime_around(find_hidden_symbol("omp_set_lock"));
  return any != nullptr ? *any : no_runtime;
}

}  // namespace rankscope::recorder::threads
