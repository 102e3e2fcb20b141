// The program and libraries that are loaded. Each is defined in the log once, so that an address can be
// written as a module and an offset.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rankscope::recorder {

/// Whose code a module holds.
enum class Origin : uint8_t { user, binding, mpi4py, mpi, recorder };

/// Of the libraries that count as the user's, those that every program runs on.
enum class Runtime : uint8_t { none, c, language, unwinder, openmp };

struct CodeAddress {
  uint32_t module = 0;  ///< 0 if the address is in no module
  Origin origin = Origin::user;
  uint64_t offset = 0;         ///< as in the module's ELF file
  uintptr_t unwind_table = 0;  ///< the module's .eh_frame_hdr
  Runtime runtime = Runtime::none;
  bool is_allocator = false;  ///< the module has a `malloc` of its own, which the process uses
  bool is_program = false;    ///< and no library
};

/// Counts `dlclose` calls. An address may mean other code after each.
inline std::atomic<uint32_t> unload_count;

/// Marks the module that holds `address` as the MPI library.
void set_mpi_address(const void* address);

/// Brings the list up to date; cheap when nothing was loaded or unloaded.
void scan_modules();
/// False if it would have to wait. That may be for a `fork`, whose handlers may in turn wait for this thread.
bool try_to_scan_modules();

/// What a loaded module adds to the addresses in its file. It is known by its build id, or else by its path.
std::optional<uintptr_t> bias_of_module(std::string_view id, std::string_view path);

/// How often the loader has added or removed one.
uint64_t count_module_changes();

/// A child that is forked during a scan would inherit the loader's lock, held for good.
void keep_scans_out_of_forks();

/// Looks in the list as it is. Takes no lock, so it is safe in a signal handler.
CodeAddress find_in_modules(uintptr_t address);

}  // namespace rankscope::recorder
