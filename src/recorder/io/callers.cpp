#include "recorder/io/callers.hpp"

#include <dlfcn.h>
#include <link.h>

#include <optional>

#include "recorder/core/frames.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/python.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/io/early_calls.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/thread_log.hpp"
#include "recorder/io/word_cache.hpp"

namespace rankscope::recorder::io {
namespace {

enum class Code : uint8_t { program = 1, library, runtime, python, mpi, recorder };

WordCache code_by_address;
WordCache site_by_place;  // 1 + the site
const void* interpreter;

bool holds(const dl_phdr_info& module, const void* address) {
  return std::ranges::any_of(std::span(module.dlpi_phdr, module.dlpi_phnum), [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           reinterpret_cast<uintptr_t>(address) - module.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

Code code_in(const dl_phdr_info& module) {
  if (holds(module, &code_by_address)) return Code::recorder;
  if (holds(module, interpreter)) return Code::python;
  std::string_view name = module.dlpi_name;
  if (name.empty()) return Code::program;
  name.remove_prefix(name.rfind('/') + 1);
  const auto starts_with = [&](const char* prefix) { return name.starts_with(prefix); };
  constexpr std::array runtimes = {"libstdc++", "libc++", "libgfortran", "libifcore", "libflang",
                                   "libc.so",   "libc-2", "libpthread",  "ld-linux"};
  constexpr std::array mpi_parts = {"libmpi.so",  "libmpich",  "mca_",     "libmca_",  "libopen-",
                                    "libpmi",     "pmix_mca_", "libhwloc", "libevent", "libfabric",
                                    "libucp.",    "libucs.",   "libuct",   "libucm.",  "libpsm",
                                    "libibverbs", "libnuma",   "libhcoll"};
  if (starts_with("libunwind")) return Code::recorder;
  if (std::ranges::any_of(runtimes, starts_with)) return Code::runtime;
  return std::ranges::any_of(mpi_parts, starts_with) ? Code::mpi : Code::library;
}

uint64_t hash_of(const void* address, const char* function, uint64_t more) {
  const std::array<uint64_t, 2> words = {
      reinterpret_cast<uintptr_t>(address) + (uint64_t{unload_count.load(std::memory_order_relaxed)} << 47),
      reinterpret_cast<uintptr_t>(function) + (more << 32)};
  return XXH3_64bits(words.data(), sizeof words);
}

/// The recorder's list of modules does not exist before its log does, so this asks the loader.
Code code_at(const void* address) {
  const uint64_t hash = hash_of(address, nullptr, 0);
  if (const uint32_t known = code_by_address.find(hash)) [[likely]]
    return static_cast<Code>(known);
  struct Search {
    const void* address;
    Code code;
  } search{address, Code::library};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* state) {
        auto& wanted = *static_cast<Search*>(state);
        if (!holds(*module, wanted.address)) return 0;
        wanted.code = code_in(*module);
        return 1;
      },
      &search);
  return static_cast<Code>(code_by_address.set(hash, static_cast<uint32_t>(search.code)));
}

[[gnu::noinline]] void* beyond_runtime(void* return_address) {
  const NoCancel no_cancel;
  std::array<void*, 32> frames;
  for (const size_t depth : {size_t{12}, frames.size()}) {
    const std::span stack = unwind(std::span(frames).first(depth));
    const auto found = std::find_if(std::ranges::find(stack, return_address), stack.end(),
                                    [](void* frame) { return code_at(frame) != Code::runtime; });
    if (found != stack.end()) return *found;
  }
  return return_address;
}

[[gnu::noinline]] uint32_t new_io_site(const char* function, void* address, uint32_t frame) {
  const NoCancel no_cancel;
  const uint32_t early_site = early::keep_site(function, address);
  return early_site != 0 ? early_site : add_site(function, address, frame);
}

/// Gives a library's call its path, on which the user's code lies.
[[gnu::noinline]] std::optional<uint32_t> site_through_library(const Caller& caller) {
  ThreadLog* log = thread_log();
  if (log == nullptr) return std::nullopt;
  uint64_t key = PathCache::key_of(caller.function, caller.return_address, __builtin_dwarf_cfa()) +
                 unload_count.load(std::memory_order_relaxed);
  const CallPath* path = log->paths.find(key);
  const auto site_below = [&](uint32_t parent) {
    uint64_t hash = hash_of(nullptr, caller.function, parent);
    for (const ReturnSlot& slot : path->slots())
      hash = XXH3_64bits_withSeed(static_cast<const void*>(&slot.value), sizeof slot.value, hash);
    if (const uint32_t known = site_by_place.find(hash)) return known - 1;
    const NoCancel no_cancel;
    const uint32_t frame = frame_of_path(*path, parent, unshared_frame);
    return site_by_place.set(hash, 1 + add_site(caller.function, caller.return_address, frame)) - 1;
  };
  if (path == nullptr) {
    const NoCancel no_cancel;
    CallPath* added = log->paths.add(key, caller.return_address);
    if (added == nullptr) return std::nullopt;
    path = added;
    added->site = site_below(0);
  }
  return path->is_under_python ? site_below(current_python_frame()) : path->site;
}

}  // namespace

void* python_address() { return system_dlsym(RTLD_DEFAULT, "Py_IsInitialized"); }

void prepare_callers() {
  interpreter = python_address();
  dlerror();
}

bool is_in_mpi_call() { return this_thread != nullptr && this_thread->depth > 0; }

void* user_address(const Caller& caller) {
  const Busy busy;
  return code_at(caller.return_address) == Code::runtime ? beyond_runtime(caller.return_address)
                                                         : caller.return_address;
}

Party party_of(const Caller& caller) {
  const Code code = code_at(caller.return_address);
  if (code == Code::recorder) return Party::recorder;
  return code == Code::mpi || (code != Code::program && is_in_mpi_call()) ? Party::mpi : Party::user;
}

uint32_t site_of(const Caller& caller, bool may_ask_python) {
  const Code code = code_at(caller.return_address);
  if (code == Code::library && mode == Mode::logging && !is_in_mpi_call())
    if (const auto site = site_through_library(caller)) return *site;
  void* address = code == Code::runtime ? beyond_runtime(caller.return_address) : caller.return_address;
  const bool asks_python = code == Code::python && may_ask_python && mode == Mode::logging;
  const uint32_t frame = asks_python ? python_frame() : 0;
  const uint64_t hash = hash_of(address, caller.function, frame);
  if (const uint32_t known = site_by_place.find(hash)) [[likely]]
    return known - 1;
  return site_by_place.set(hash, 1 + new_io_site(caller.function, address, frame)) - 1;
}

}  // namespace rankscope::recorder::io
