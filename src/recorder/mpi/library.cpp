#include "recorder/mpi/library.hpp"

#include <dlfcn.h>

#include "format/launcher_environment.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/modules.hpp"

namespace rankscope::recorder {
namespace {

#ifdef OPEN_MPI
constexpr const char* own_name = "Open MPI";
constexpr const char* other_flag = "mpich";

/// The program may hold its own copy of a library's variable, and then that copy is the one in use.
template <class Handle>
Handle predefined(const char* name) {
  void* global = system_dlsym(RTLD_DEFAULT, name);
  return static_cast<Handle>(global != nullptr ? global : find_hidden_symbol(name));
}

bool find_handles() {
  mpi.world = predefined<MPI_Comm>("ompi_mpi_comm_world");
  mpi.null_comm = predefined<MPI_Comm>("ompi_mpi_comm_null");
  mpi.null_group = predefined<MPI_Group>("ompi_mpi_group_null");
  mpi.null_type = predefined<MPI_Datatype>("ompi_mpi_datatype_null");
  mpi.null_request = predefined<MPI_Request>("ompi_request_null");
  mpi.no_op = predefined<MPI_Op>("ompi_mpi_op_no_op");
  return mpi.world != nullptr;
}
#else
constexpr const char* own_name = "MPICH";
constexpr const char* other_flag = "openmpi";

bool find_handles() {
  mpi.world = MPI_COMM_WORLD;
  mpi.null_comm = MPI_COMM_NULL;
  mpi.null_type = MPI_DATATYPE_NULL;
  mpi.null_request = MPI_REQUEST_NULL;
  mpi.no_op = MPI_NO_OP;
  return find_hidden_symbol("MPIR_Dup_fn") != nullptr;  // MPI_DUP_FN in every MPI with MPICH's ABI
}
#endif

}  // namespace

bool find_library() {
  bool found = find_handles();
#define RANKSCOPE_FIND(name) \
  mpi.name = reinterpret_cast<decltype(mpi.name)>(find_hidden_symbol("PMPI_" #name));
#define RANKSCOPE_REQUIRE(name) RANKSCOPE_FIND(name) found = found && mpi.name != nullptr;
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_REQUIRE)
  RANKSCOPE_MPI_FILE_QUERIES(RANKSCOPE_FIND)
#undef RANKSCOPE_REQUIRE
#undef RANKSCOPE_FIND
  mpi.in_place = MPI_IN_PLACE;
  set_mpi_address(reinterpret_cast<void*>(mpi.Comm_rank));
  if (!found && format::launcher_rank() <= 0)
    warn_once(
        "this is the recorder for %s, but the program uses another MPI, so it runs unrecorded; try --mpi %s",
        own_name, other_flag);
  return found;
}

}  // namespace rankscope::recorder
