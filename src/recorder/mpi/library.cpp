#include "recorder/mpi/library.hpp"

#include <dlfcn.h>

#include <cstdio>

#include "format/launcher_environment.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/modules.hpp"

namespace rankscope::recorder {
namespace {

const char* library_path = "";
void* library;

/// In this library alone, since it may be a layer over another MPI.
void* find_in_mpi(const char* name) {
  void* own = system_dlsym(library, name);
  // The program may hold its own copy of a library's variable, and then that copy is the one in use.
  const bool is_variable = own != nullptr && std::string_view(name).starts_with("ompi_");
  void* copy = is_variable ? system_dlsym(RTLD_DEFAULT, name) : nullptr;
  dlerror();
  return copy != nullptr ? copy : own;
}

/// MPI 4.1 has deprecated the functions that end in _x, for twins that end in _c.
void* find_query(std::string_view name) {
  void* query = find_in_mpi(name.begin());
  if (query != nullptr || !name.ends_with("_x")) return query;
  std::array<char, 64> twin{};
  std::snprintf(twin.data(), twin.size(), "%.*sc", static_cast<int>(name.size() - 1), name.begin());
  return find_in_mpi(twin.data());
}

bool find_queries() {
  bool found = true;
#define RANKSCOPE_FIND(name, ...) mpi.name = reinterpret_cast<decltype(mpi.name)>(find_query("PMPI_" #name));
#define RANKSCOPE_REQUIRE(name, ...) RANKSCOPE_FIND(name, ) found = found && mpi.name != nullptr;
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_REQUIRE)
  RANKSCOPE_MPI_OPTIONAL_QUERIES(RANKSCOPE_FIND)
#undef RANKSCOPE_REQUIRE
#undef RANKSCOPE_FIND
  return found;
}

}  // namespace

bool find_library() {
  void* function = find_hidden_symbol("PMPI_Comm_rank");
  if (Dl_info module{}; function != nullptr && dladdr(function, &module) != 0) {
    library_path = module.dli_fname;
    library = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
  }
  const std::optional<format::Abi> abi = library != nullptr ? format::abi_of(find_in_mpi) : std::nullopt;
  if (abi && find_queries()) {
    static_cast<format::Abi&>(mpi) = *abi;
    set_mpi_address(function);
    return true;
  }
  if (format::launcher_rank() <= 0)
    warn_once(
        "the program runs unrecorded: its MPI (%s) is not one of version 3 or later with the ABI of Open "
        "MPI, of MPICH or of the standard",
        library_path);
  return false;
}

void define_library() {
  const auto version = format::library_version(find_in_mpi("PMPI_Get_library_version"));
  Path path{};
  const char* resolved = realpath(library_path, path.data());
  Define(format::Definition::library)
      .text(format::abi_names[static_cast<size_t>(mpi.kind)])
      .text(version.data())
      .text(resolved != nullptr ? resolved : library_path);
}

int64_t ask_for_bytes(const Status& status) {
  int64_t bytes = 0;
  mpi.Get_elements_x(&status, mpi.byte_type, &bytes);
  return bytes;
}

bool ask_if_cancelled(const Status& status) {
  int flag = 0;
  mpi.Test_cancelled(&status, &flag);
  return flag != 0;
}

}  // namespace rankscope::recorder
