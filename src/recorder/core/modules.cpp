#include "recorder/core/modules.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/stat.h>

#include <cstring>

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::recorder {
namespace {

struct Module {
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;
  uintptr_t bias = 0;
  uintptr_t unwind_table = 0;
  uint64_t identity = 0;
  uint32_t id = 0;
  Origin origin = Origin::user;
  Runtime runtime = Runtime::none;
  bool is_allocator = false;
  bool is_program = false;
  std::atomic<uint64_t> seen_in_scan;
  Module* next = nullptr;

  bool holds(uintptr_t address) const { return address >= begin && address < end; }
};

Mutex scan_mutex;
// The list only grows, and is read without a lock.
std::atomic<Module*> newest;
std::atomic<uint64_t> finished_scan;
uintptr_t mpi_address;

std::string_view build_id(const dl_phdr_info& info) {
  for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const size_t alignment = segment.p_align == 8 ? 8 : 4;
    const auto aligned = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
    const auto* notes = reinterpret_cast<const char*>(info.dlpi_addr + segment.p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t content = aligned(at + sizeof *note + note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4) return {notes + content, note->n_descsz};
      at = aligned(content + note->n_descsz);
    }
  }
  return {};
}

Origin origin_of(const Module& module, std::string_view path) {
  if (module.holds(reinterpret_cast<uintptr_t>(&scan_modules))) return Origin::recorder;
  if (module.holds(mpi_address)) return Origin::mpi;
  if (path.find("/mpi4py/") != std::string_view::npos) return Origin::mpi4py;
  path.remove_prefix(path.rfind('/') + 1);
  const auto starts_with = [&](const char* prefix) { return path.starts_with(prefix); };
  constexpr std::array bindings = {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpichfort",
                                   "libmpichcxx",  "libmpifort",    "libmpicxx"};
  constexpr std::array components = {"mca_", "libmca_common", "libopen-pal", "libopen-rte", "libhcoll"};
  if (std::ranges::any_of(bindings, starts_with)) return Origin::binding;
  return std::ranges::any_of(components, starts_with) ? Origin::mpi : Origin::user;
}

Runtime runtime_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  const auto is_one_of = [&](std::initializer_list<const char*> prefixes) {
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return path.starts_with(prefix); });
  };
  if (is_one_of({"libgomp", "libomp.", "libomp-", "libiomp5"})) return Runtime::openmp;
  if (is_one_of({"libstdc++", "libc++", "libgfortran"})) return Runtime::language;
  if (is_one_of({"libgcc_s", "libunwind"})) return Runtime::unwinder;
  return is_one_of({"libc.so", "libc-", "libpthread", "linux-vdso"}) ? Runtime::c : Runtime::none;
}

/// A scan may begin in a lock that the allocator takes, or in a signal handler, where `malloc` would hang.
Module* new_module() {
  alignas(Module) static std::array<std::array<std::byte, sizeof(Module)>, 4096> rooms;
  const size_t used = newest != nullptr ? newest.load()->id : 0;
  return used < rooms.size() ? new (rooms[used].data()) Module() : allocate<Module>();
}

Module* add_module(const dl_phdr_info& info, uint64_t identity) {
  Module* module = new_module();
  if (module == nullptr) return nullptr;
  for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type == PT_GNU_EH_FRAME) module->unwind_table = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD) continue;
    module->begin = std::min(module->begin, info.dlpi_addr + segment.p_vaddr);
    module->end = std::max(module->end, info.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  Path resolved{};
  const char* name = *info.dlpi_name != '\0' ? info.dlpi_name : "/proc/self/exe";
  const char* path =
      *info.dlpi_name != '/' && realpath(name, resolved.data()) != nullptr ? resolved.data() : name;
  struct stat about{};
  stat(name, &about);

  module->bias = info.dlpi_addr;
  module->identity = identity;
  module->is_program = *info.dlpi_name == '\0';
  module->origin = origin_of(*module, path);
  module->runtime = runtime_of(path);
  // Not by `malloc`: a program that takes its address may hold a stub for it.
  module->is_allocator =
      module->runtime != Runtime::c && module->holds(reinterpret_cast<uintptr_t>(&malloc_usable_size));
  module->next = newest;
  module->id = module->next != nullptr ? module->next->id + 1 : 1;
  Define(format::Definition::module)
      .number(module->id)
      .text(path)
      .text(build_id(info))
      .number(about.st_size)
      .number(static_cast<uint64_t>(about.st_mtim.tv_sec) * 1'000'000'000 + about.st_mtim.tv_nsec);
  newest = module;
  return module;
}

/// Scans are numbered by the loads and unloads so far.
int visit(dl_phdr_info* info, size_t /*size*/, void* scan_number) {
  const uint64_t scan = *static_cast<uint64_t*>(scan_number) = info->dlpi_adds + info->dlpi_subs;
  if (scan == finished_scan) return 1;
  const std::string_view id = build_id(*info);
  const uint64_t identity = XXH3_64bits_withSeed(info->dlpi_name, std::strlen(info->dlpi_name),
                                                 XXH3_64bits_withSeed(id.data(), id.size(), info->dlpi_addr));
  Module* module = newest;
  while (module != nullptr && module->identity != identity) module = module->next;
  if (module == nullptr) module = add_module(*info, identity);
  if (module != nullptr) module->seen_in_scan = scan;
  return 0;
}

}  // namespace

void set_mpi_address(const void* address) {
  mpi_address = reinterpret_cast<uintptr_t>(address);
  for (Module* module = newest; module != nullptr; module = module->next)
    if (module->holds(mpi_address)) module->origin = Origin::mpi;
}

void scan_modules() {
  const KeepErrno keep;
  const Lock lock(scan_mutex);
  uint64_t scan = 0;
  dl_iterate_phdr(visit, &scan);
  finished_scan = scan;
}

bool try_to_scan_modules() {
  if (pthread_mutex_trylock(&scan_mutex.handle) != 0) return false;
  uint64_t scan = 0;
  dl_iterate_phdr(visit, &scan);
  finished_scan = scan;
  pthread_mutex_unlock(&scan_mutex.handle);
  return true;
}

std::optional<uintptr_t> bias_of_module(std::string_view id, std::string_view path) {
  struct Search {
    std::string_view id, path;
    std::optional<uintptr_t> bias;
  } search{id, path, {}};
  const auto compare = [](dl_phdr_info* info, size_t /*size*/, void* wanted) {
    auto& [id, path, bias] = *static_cast<Search*>(wanted);
    Path resolved{};
    const char* name = *info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe";
    if (id.empty() ? realpath(name, resolved.data()) != nullptr && path == resolved.data()
                   : id == build_id(*info))
      bias = info->dlpi_addr;
    return bias ? 1 : 0;
  };
  const Lock lock(scan_mutex);
  dl_iterate_phdr(compare, &search);
  return search.bias;
}

uint64_t count_module_changes() {
  uint64_t changes = 0;
  const Lock lock(scan_mutex);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* count) {
        *static_cast<uint64_t*>(count) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &changes);
  return changes;
}

void keep_scans_out_of_forks() {
  const auto unlock = [] { pthread_mutex_unlock(&scan_mutex.handle); };
  pthread_atfork([] { pthread_mutex_lock(&scan_mutex.handle); }, unlock, unlock);
}

CodeAddress find_in_modules(uintptr_t address) {
  const uint64_t scan = finished_scan;
  for (const Module* module = newest; module != nullptr; module = module->next)
    if (module->holds(address) && module->seen_in_scan >= scan)
      return {module->id,      module->origin,       address - module->bias, module->unwind_table,
              module->runtime, module->is_allocator, module->is_program};
  return {.offset = address};
}

}  // namespace rankscope::recorder
