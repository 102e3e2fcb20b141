#include "recorder/sampling/unwinder.hpp"

#if defined(__x86_64__) && !defined(RANKSCOPE_WITHOUT_LIBUNWIND)

#include <dlfcn.h>
#include <libunwind-x86_64.h>

#include <cstring>

#include "recorder/core/loader.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

/// libunwind's interface for another process, which here is a snapshot of this one.
struct Library {
  decltype(&unw_create_addr_space) create_space;
  decltype(&unw_set_caching_policy) set_caching;
  decltype(&unw_flush_cache) flush_cache;
  decltype(&unw_init_remote) begin;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) get_register;
  int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int, void*);
} library;

/// Copies of the pieces of unwind tables in use. Reading them in place could fault, if another thread
/// closes their library.
struct Piece {
  uintptr_t address = 0;
  std::array<uint8_t, 1024> bytes;
};
std::array<Piece, 128> pieces;

bool read_tables(uintptr_t address, void* into, size_t size) {
  auto* out = static_cast<uint8_t*>(into);
  for (size_t taken = 0; size > 0; size -= taken, address += taken, out += taken) {
    const size_t within = address % sizeof Piece::bytes;
    Piece& piece = pieces[spread(address - within, 7)];
    if (piece.address != address - within) {
      piece.address = 0;
      // Whatever lies outside all modules is stack beyond the snapshot, and has changed since.
      if (find_in_modules(address).module == 0 ||
          read_memory(address - within, piece.bytes) < piece.bytes.size())
        return false;
      piece.address = address - within;
    }
    taken = std::min(size, piece.bytes.size() - within);
    std::memcpy(out, &piece.bytes[within], taken);
  }
  return true;
}

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int writes,
                  void* argument) {
  const auto& snapshot = *static_cast<const Snapshot*>(argument);
  if (writes != 0 || address < sizeof Piece::bytes) return -UNW_EINVAL;
  const uint64_t offset = address - snapshot.stack_pointer;
  if (offset < snapshot.stack.size() && snapshot.stack.size() - offset >= sizeof *value) {
    std::memcpy(value, &snapshot.stack[offset], sizeof *value);
    return 0;
  }
  // In an epilogue, a register that was just restored is said to lie below the stack pointer.
  constexpr uint64_t red_zone = 128;
  if (snapshot.stack_pointer - address <= red_zone) {
    *value = snapshot.frame_pointer;
    return 0;
  }
  return read_tables(address, value, sizeof *value) ? 0 : -UNW_EINVAL;
}

int access_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int writes,
                    void* argument) {
  const auto& snapshot = *static_cast<const Snapshot*>(argument);
  if (writes != 0) return -UNW_EREADONLYREG;
  if (number == UNW_X86_64_RIP)
    *value = snapshot.instruction;
  else if (number == UNW_X86_64_RSP)
    *value = snapshot.stack_pointer;
  else if (number == UNW_X86_64_RBP)
    *value = snapshot.frame_pointer;
  else
    return -UNW_EBADREG;
  return 0;
}

int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* found, int with_rules,
                   void* argument) {
  // .eh_frame_hdr as every linker writes it: a sorted table of 32-bit offsets.
  struct Header {
    std::array<uint8_t, 4> encodings;
    int32_t frames;
    uint32_t count;
  } header{};
  constexpr std::array<uint8_t, 4> usual = {1, 0x1b, 0x03, 0x3b};
  const uintptr_t table = find_in_modules(address).unwind_table;
  // Any other answer would make libunwind guess from the frame pointer.
  if (table == 0 || !read_tables(table, &header, sizeof header) || header.encodings != usual)
    return -UNW_ESTOPUNWIND;
  unw_dyn_info_t info{};
  info.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  info.end_ip = UINT64_MAX;
  info.u.rti.segbase = table;
  info.u.rti.table_data = table + sizeof header;
  info.u.rti.table_len = header.count;
  return library.search_table(space, address, &info, found, with_rules, argument) == 0 ? 0 : -UNW_ESTOPUNWIND;
}

unw_addr_space_t open_space() {
  void* handle = dlopen("libunwind-x86_64.so.8", RTLD_NOW | RTLD_LOCAL);
  const auto find = [&]<class Function>(Function& function, const char* name) {
    return (function = reinterpret_cast<Function>(system_dlsym(handle, name))) != nullptr;
  };
  if (handle == nullptr || !find(library.create_space, "_Ux86_64_create_addr_space") ||
      !find(library.set_caching, "_Ux86_64_set_caching_policy") ||
      !find(library.flush_cache, "_Ux86_64_flush_cache") || !find(library.begin, "_Ux86_64_init_remote") ||
      !find(library.step, "_Ux86_64_step") || !find(library.get_register, "_Ux86_64_get_reg") ||
      !find(library.search_table, "_Ux86_64_dwarf_search_unwind_table")) {
    dlerror();
    return nullptr;
  }
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_procedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) {
    return -static_cast<int>(UNW_ENOINFO);
  };
  accessors.access_mem = access_memory;
  accessors.access_reg = access_register;
  unw_addr_space_t space = library.create_space(&accessors, 0);
  if (space != nullptr) library.set_caching(space, UNW_CACHE_GLOBAL);
  return space;
}

unw_addr_space_t space;

}  // namespace

void open_unwinder() { space = open_space(); }

std::span<uintptr_t> unwind_snapshot(const Snapshot& snapshot, std::span<uintptr_t> addresses) {
  static Mutex unwinding;
  const Lock lock(unwinding);
  static uint32_t unloads;
  size_t count = 0;
  addresses[count++] = snapshot.instruction;
  if (space == nullptr) return addresses.first(count);
  if (unloads != unload_count) {
    unloads = unload_count;
    library.flush_cache(space, 0, 0);
    for (Piece& piece : pieces) piece.address = 0;
  }
  unw_cursor_t cursor;
  unw_word_t address = 0;
  if (library.begin(&cursor, space, const_cast<Snapshot*>(&snapshot)) != 0) return addresses.first(count);
  while (count < addresses.size() && library.step(&cursor) > 0 &&
         library.get_register(&cursor, UNW_REG_IP, &address) == 0)
    addresses[count++] = address - 1;
  return addresses.first(count);
}

}  // namespace rankscope::recorder

#else

namespace rankscope::recorder {

void open_unwinder() {}

std::span<uintptr_t> unwind_snapshot(const Snapshot& snapshot, std::span<uintptr_t> addresses) {
  addresses[0] = snapshot.instruction;
  return addresses.first(1);
}

}  // namespace rankscope::recorder

#endif
