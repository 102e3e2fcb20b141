// The MPI library that the program loaded. The recorder links none, so it finds each symbol at run time,
// and reads handles and statuses as the library's ABI lays them out.
#pragma once

#include "format/mpi_abi.hpp"
#include "format/operation.hpp"
#include "recorder/mpi/invocation.hpp"

// clang-format off
#define RANKSCOPE_MPI_QUERIES(X) \
  X(Cart_shift, Handle, int, int, int*, int*) X(Cartdim_get, Handle, int*) X(Comm_group, Handle, Handle*) \
  X(Comm_rank, Handle, int*) X(Comm_remote_group, Handle, Handle*) X(Comm_test_inter, Handle, int*) \
  X(Comm_size, Handle, int*) X(Dist_graph_neighbors, Handle, int, int*, int*, int, int*, int*) \
  X(Dist_graph_neighbors_count, Handle, int*, int*, int*) X(Error_class, int, int*) \
  X(Graph_neighbors, Handle, int, int, int*) X(Graph_neighbors_count, Handle, int, int*) X(Group_free, Handle*) \
  X(Group_rank, Handle, int*) X(Group_size, Handle, int*) \
  X(Group_translate_ranks, Handle, int, const int*, Handle, int*) X(Query_thread, int*) \
  X(Test_cancelled, const Status*, int*) X(Topo_test, Handle, int*) X(Win_get_group, Handle, Handle*) \
  X(Get_elements_x, const Status*, Handle, int64_t*) X(Type_size_x, Handle, int64_t*) \
  X(Type_get_extent_x, Handle, int64_t*, int64_t*) X(Type_get_true_extent_x, Handle, int64_t*, int64_t*)
// An MPI may lack these.
#define RANKSCOPE_MPI_OPTIONAL_QUERIES(X) \
  X(File_get_byte_offset, Handle, int64_t, int64_t*) X(File_get_position, Handle, int64_t*) \
  X(Comm_get_parent, Handle*) X(Group_from_session_pset, Handle, const char*, Handle*)
// clang-format on

namespace rankscope::recorder {

using format::AbiKind;
using format::Handle;
using format::mpi_success;

/// Room for the status of any MPI. The program's own may be shorter; see `status_at`.
struct Status {
  std::array<int, 8> fields;
};

/// A handle that a query gives must be 0 before, since MPI may set only its low half.
struct Library : format::Abi {
  bool usable = false;    ///< between initialisation and finalisation
  bool threaded = false;  ///< several threads may be in MPI at once
  Handle world_group = 0;

  // They keep MPI's own names.
  // NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
#define RANKSCOPE_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_DECLARE)
  RANKSCOPE_MPI_OPTIONAL_QUERIES(RANKSCOPE_DECLARE)
#undef RANKSCOPE_DECLARE
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
};

inline constinit Library mpi{format::openmpi_abi};

/// False, after a warning, if the program's MPI has none of the known ABIs.
bool find_library();

/// Writes to the log which library it is.
void define_library();

// A file is a pointer in every MPI, so these two are not for files.

inline Handle handle_of(const Invocation& call, Role role) { return call.get<Word>(role) & mpi.handle_mask; }

inline Handle handle_at(const void* handles, size_t index = 0) {
  return mpi.kind == AbiKind::mpich ? static_cast<const uint32_t*>(handles)[index]
                                    : static_cast<const Handle*>(handles)[index];
}

/// Asking about a bad handle would run the program's error handler a second time, or the wrong one.
inline bool is_valid(Handle handle, Handle null) {
  // The top two bits of MPICH's are 0 if it is null, and the next four give the kind of object.
  if (mpi.kind == AbiKind::mpich) return handle >> 30 != 0 && (handle >> 26 & 15) == null >> 26;
  return handle != 0 && handle != null;
}

inline const Status& status_at(const Status* statuses, size_t index) {
  return *reinterpret_cast<const Status*>(reinterpret_cast<const char*>(statuses) + index * mpi.status_size);
}

inline int source_of(const Status& status) { return status.fields[mpi.status_source]; }
inline int tag_of(const Status& status) { return status.fields[mpi.status_source + 1]; }
inline int error_of(const Status& status) { return status.fields[mpi.status_source + 2]; }

// The standard ABI leaves the rest of a status to each library, which must then be asked.
[[gnu::noinline]] int64_t ask_for_bytes(const Status& status);
[[gnu::noinline]] bool ask_if_cancelled(const Status& status);

inline int64_t received_bytes(const Status& status) {
  const auto half = [&](int at) { return static_cast<uint64_t>(static_cast<uint32_t>(status.fields[at])); };
  if (mpi.kind == AbiKind::openmpi) return static_cast<int64_t>(half(5) << 32 | half(4));
  if (mpi.kind == AbiKind::mpich) return static_cast<int64_t>(half(1) >> 1 << 32 | half(0));
  return ask_for_bytes(status);
}

inline bool was_cancelled(const Status& status) {
  if (mpi.kind == AbiKind::openmpi) return status.fields[3] != 0;
  return mpi.kind == AbiKind::mpich ? (status.fields[1] & 1) != 0 : ask_if_cancelled(status);
}

inline int64_t bytes_of(int64_t count, Handle type) {
  int64_t size = 0;
  if (count <= 0 || !is_valid(type, mpi.null_type)) return 0;
  mpi.Type_size_x(type, &size);
  return static_cast<int64_t>(static_cast<uint64_t>(count) * std::max<int64_t>(size, 0));
}

inline int64_t neutral_rank(int rank) {
  if (rank >= 0) return rank;
  if (rank == mpi.any_source) return format::any_source;
  if (rank == mpi.null_process) return format::null_process;
  return rank == mpi.root ? format::own_root : format::no_peer;
}

inline int64_t neutral_tag(int tag) { return tag == mpi.any_tag ? format::any_tag : tag; }

inline bool has_error_class(int code, int wanted) {
  int found = mpi_success;
  return code != mpi_success && mpi.Error_class(code, &found) == mpi_success && found == wanted;
}

/// A receive into too small a buffer fails, but has taken its message.
inline bool took_effect(int code) { return code == mpi_success || has_error_class(code, mpi.error_truncate); }

}  // namespace rankscope::recorder
