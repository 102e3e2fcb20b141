// An MPI library that is opened at run time, for our own programs. They link none, and so run on any.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "format/mpi_abi.hpp"

namespace rankscope {

/// It stays loaded. A handle that a function gives must be 0 before, since MPI may set only its low half.
class LoadedMpi : public format::Abi {
  void* library_;  // first, for the functions below

 public:
  /// Takes the arguments of MPI's own function, unchecked.
  struct Function {
    void* address;

    template <class... Arguments>
    int operator()(Arguments... arguments) const {
      return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
    }
  };

  /// Throws std::runtime_error.
  explicit LoadedMpi(const std::string& path) : library_(open(path)) {
    const auto abi = format::abi_of([this](const char* name) { return dlsym(library_, name); });
    if (!abi)
      throw std::runtime_error(path + ": not an MPI with the ABI of Open MPI, of MPICH or of the standard");
    static_cast<format::Abi&>(*this) = *abi;
  }

  std::string version() const {
    return format::library_version(find("MPI_Get_library_version").address).data();
  }

  Function init_thread = find("MPI_Init_thread"), finalize = find("MPI_Finalize");
  Function comm_rank = find("MPI_Comm_rank"), comm_size = find("MPI_Comm_size");
  Function comm_split = find("MPI_Comm_split"), comm_free = find("MPI_Comm_free");
  Function send = find("MPI_Send"), isend = find("MPI_Isend"), recv = find("MPI_Recv"),
           irecv = find("MPI_Irecv");
  Function test = find("MPI_Test"), wait = find("MPI_Wait"), waitall = find("MPI_Waitall");
  Function barrier = find("MPI_Barrier"), ibarrier = find("MPI_Ibarrier"), bcast = find("MPI_Bcast");
  Function allreduce = find("MPI_Allreduce"), reduce_local = find("MPI_Reduce_local");
  Function allgather = find("MPI_Allgather"), iallgatherv = find("MPI_Iallgatherv");
  Function get_processor_name = find("MPI_Get_processor_name");

 private:
  static void* open(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);  // global, for MPI's own plug-ins
    if (library == nullptr)
      throw std::runtime_error(std::string(dlerror()) + "; is that MPI's module loaded?");
    return library;
  }

  Function find(const char* name) const {
    void* address = dlsym(library_, name);
    if (address == nullptr)
      throw std::runtime_error(std::string(dlerror()) + "; it is no library of MPI 3 or later");
    return {address};
  }
};

}  // namespace rankscope
