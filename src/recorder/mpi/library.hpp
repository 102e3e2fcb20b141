// The MPI library that the program loaded. The recorder links none, so it finds each symbol at run time.
// All that differs between Open MPI and MPICH is here.
#pragma once

#include <mpi.h>

#include "format/operation.hpp"
#include "recorder/mpi/invocation.hpp"

// clang-format off
#define RANKSCOPE_MPI_QUERIES(X) \
  X(Cart_shift) X(Cartdim_get) X(Comm_group) X(Comm_rank) X(Comm_remote_group) X(Comm_size) X(Comm_test_inter) \
  X(Dist_graph_neighbors) X(Dist_graph_neighbors_count) X(Error_class) X(Graph_neighbors) \
  X(Graph_neighbors_count) X(Group_free) X(Group_rank) X(Group_size) X(Group_translate_ranks) X(Query_thread) \
  X(Topo_test) X(Type_get_extent_x) X(Type_get_true_extent_x) X(Type_size_x) X(Win_get_group)
// An MPI may be built without these.
#define RANKSCOPE_MPI_FILE_QUERIES(X) X(File_get_byte_offset) X(File_get_position)
// clang-format on

namespace rankscope::recorder {

struct Library {
  // They keep MPI's own names.
  // NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
#define RANKSCOPE_DECLARE(name) decltype(&PMPI_##name) name = nullptr;
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_DECLARE)
  RANKSCOPE_MPI_FILE_QUERIES(RANKSCOPE_DECLARE)
#undef RANKSCOPE_DECLARE
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

  MPI_Comm world{};
  MPI_Comm null_comm{};
  MPI_Group null_group{};
  MPI_Datatype null_type{};
  MPI_Request null_request{};
  MPI_Op no_op{};
  const void* in_place = nullptr;

  MPI_Group world_group{};
  bool usable = false;    ///< between initialisation and finalisation
  bool threaded = false;  ///< several threads may be in MPI at once
};

inline Library mpi;

/// False, after a warning, if the program's MPI is not the one that this recorder was built for.
bool find_library();

template <class Handle>
uint64_t key_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>)
    return reinterpret_cast<uintptr_t>(handle);
  else
    return static_cast<uint32_t>(handle);
}

// Asking about a bad handle would run the program's error handler a second time, or the wrong one.
#ifdef OPEN_MPI
inline bool is_valid(MPI_Datatype type) { return type != nullptr && type != mpi.null_type; }
inline bool is_valid_comm(MPI_Comm comm) { return comm != nullptr && comm != mpi.null_comm; }
inline bool is_valid_group(MPI_Group group) { return group != nullptr && group != mpi.null_group; }
inline int64_t received_bytes(const MPI_Status& status) { return static_cast<int64_t>(status._ucount); }
inline bool was_cancelled(const MPI_Status& status) { return status._cancelled != 0; }
#else
/// A handle's top two bits are 0 if it is null, and the next four give the kind of object.
inline bool is_live(int handle, int null) {
  return key_of(handle) >> 30 != 0 && (handle >> 26 & 15) == null >> 26;
}
inline bool is_valid(MPI_Datatype type) { return is_live(type, MPI_DATATYPE_NULL); }
inline bool is_valid_comm(MPI_Comm comm) { return is_live(comm, MPI_COMM_NULL); }
inline bool is_valid_group(MPI_Group group) { return is_live(group, MPI_GROUP_NULL); }
inline int64_t received_bytes(const MPI_Status& status) {
  return static_cast<int64_t>(key_of(status.count_hi_and_cancelled) >> 1 << 32 | key_of(status.count_lo));
}
inline bool was_cancelled(const MPI_Status& status) { return (status.count_hi_and_cancelled & 1) != 0; }
#endif

inline int64_t bytes_of(int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count <= 0 || !is_valid(type)) return 0;
  mpi.Type_size_x(type, &size);
  return static_cast<int64_t>(static_cast<uint64_t>(count) * std::max<MPI_Count>(size, 0));
}

constexpr int64_t neutral_rank(int rank) {
  if (rank >= 0) return rank;
  if (rank == MPI_ANY_SOURCE) return format::any_source;
  if (rank == MPI_PROC_NULL) return format::null_process;
  return rank == MPI_ROOT ? format::own_root : format::no_peer;
}

constexpr int64_t neutral_tag(int tag) { return tag == MPI_ANY_TAG ? format::any_tag : tag; }

inline bool has_error_class(int code, int wanted) {
  int found = MPI_SUCCESS;
  return code != MPI_SUCCESS && mpi.Error_class(code, &found) == MPI_SUCCESS && found == wanted;
}

/// A receive into too small a buffer fails, but has taken its message.
inline bool took_effect(int code) { return code == MPI_SUCCESS || has_error_class(code, MPI_ERR_TRUNCATE); }

}  // namespace rankscope::recorder
