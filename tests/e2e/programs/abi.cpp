// Prints the name of this MPI's ABI, and each value that rankscope has otherwise than mpi.h.
#include <dlfcn.h>
#include <mpi.h>

#include <cstddef>
#include <cstdio>

#include "format/mpi_abi.hpp"

#define SAME(ours, theirs) \
  if ((intptr_t)(ours) != (intptr_t)(theirs)) std::puts(#theirs)

int main() {
  using namespace rankscope::format;
  int is_initialised = 0;
  MPI_Initialized(&is_initialised);  // so that the library is linked
  const Abi abi = abi_of([](const char* name) { return dlsym(RTLD_DEFAULT, name); }).value();
  std::puts(abi_names[static_cast<size_t>(abi.kind)]);
  SAME(mpi_success, MPI_SUCCESS);
  SAME(mpi_undefined, MPI_UNDEFINED);
  SAME(0, MPI_THREAD_SINGLE);
  SAME(abi.status_size, sizeof(MPI_Status));
  SAME(abi.handle_size, sizeof(MPI_Request));
  SAME(abi.status_source, offsetof(MPI_Status, MPI_SOURCE) / sizeof(int));
  SAME(abi.status_source + 1, offsetof(MPI_Status, MPI_TAG) / sizeof(int));
  SAME(abi.status_source + 2, offsetof(MPI_Status, MPI_ERROR) / sizeof(int));
  SAME(abi.in_place, MPI_IN_PLACE);
  SAME(abi.ignored_status, MPI_STATUS_IGNORE);
  SAME(abi.ignored_status, MPI_STATUSES_IGNORE);
  SAME(abi.any_source, MPI_ANY_SOURCE);
  SAME(abi.null_process, MPI_PROC_NULL);
  SAME(abi.root, MPI_ROOT);
  SAME(abi.any_tag, MPI_ANY_TAG);
  SAME(abi.error_truncate, MPI_ERR_TRUNCATE);
  SAME(abi.error_in_status, MPI_ERR_IN_STATUS);
  SAME(abi.error_pending, MPI_ERR_PENDING);
  SAME(abi.error_unknown, MPI_ERR_UNKNOWN);
  SAME(abi.error_other, MPI_ERR_OTHER);
  SAME(abi.thread_funneled, MPI_THREAD_FUNNELED);
  SAME(abi.thread_multiple, MPI_THREAD_MULTIPLE);
  SAME(abi.cartesian, MPI_CART);
  SAME(abi.graph, MPI_GRAPH);
  SAME(abi.distributed_graph, MPI_DIST_GRAPH);
  SAME(abi.lock_exclusive, MPI_LOCK_EXCLUSIVE);
  SAME(abi.mode_sequential, MPI_MODE_SEQUENTIAL);
  SAME(abi.mode_append, MPI_MODE_APPEND);
  SAME(abi.seek_set, MPI_SEEK_SET);
  SAME(abi.world, MPI_COMM_WORLD);
  SAME(abi.null_comm, MPI_COMM_NULL);
  SAME(abi.null_group, MPI_GROUP_NULL);
  SAME(abi.null_type, MPI_DATATYPE_NULL);
  SAME(abi.null_request, MPI_REQUEST_NULL);
  SAME(abi.byte_type, MPI_BYTE);
  SAME(abi.int_type, MPI_INT);
  SAME(abi.double_type, MPI_DOUBLE);
  SAME(abi.no_op, MPI_NO_OP);
  SAME(abi.sum, MPI_SUM);
}
