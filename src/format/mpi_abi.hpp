// The three binary interfaces of MPI: Open MPI's, MPICH's, and the standard one of MPI 5. These few values
// stand in for mpi.h, so one build serves every MPI. tests/e2e/test_binaries.py holds them to each mpi.h.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace rankscope::format {

/// Of a communicator, datatype, request or the like. Where MPI's own is an int, it is the low half.
using Handle = uintptr_t;
static_assert(sizeof(Handle) == 8 && std::endian::native == std::endian::little);

enum class AbiKind : uint8_t { openmpi, mpich, standard };
inline constexpr std::array abi_names = {"openmpi", "mpich", "standard"};

// The same in all three.
constexpr int mpi_success = 0;
constexpr int mpi_undefined = -32766;

struct Abi {
  AbiKind kind{};
  Handle handle_mask = UINTPTR_MAX;
  size_t handle_size = sizeof(Handle);
  size_t status_size = 0;
  size_t status_source = 0;  ///< its place among the status's ints; the tag and the error follow it
  uintptr_t in_place = 0, ignored_status = 0;
  int any_source = 0, null_process = 0, root = 0, any_tag = 0;
  int error_truncate = 0, error_in_status = 0, error_pending = 0, error_unknown = 0, error_other = 0;
  int thread_funneled = 0, thread_multiple = 0;
  int cartesian = 0, graph = 0, distributed_graph = 0;
  int lock_exclusive = 0, mode_sequential = 0, mode_append = 0, seek_set = 0;

  Handle world = 0, null_comm = 0, null_group = 0, null_type = 0, null_request = 0;
  Handle byte_type = 0, int_type = 0, double_type = 0, no_op = 0, sum = 0;
};

// clang-format off
/// Its handles are the addresses of variables, which `abi_of` fills in.
inline constexpr Abi openmpi_abi = {
    .kind = AbiKind::openmpi, .status_size = 24, .in_place = 1,
    .any_source = -1, .null_process = -2, .root = -4, .any_tag = -1,
    .error_truncate = 15, .error_in_status = 18, .error_pending = 19, .error_unknown = 14, .error_other = 16,
    .thread_funneled = 1, .thread_multiple = 3, .cartesian = 1, .graph = 2, .distributed_graph = 3,
    .lock_exclusive = 1, .mode_sequential = 256, .mode_append = 128, .seek_set = 600};

inline constexpr Abi mpich_abi = {
    .kind = AbiKind::mpich, .handle_mask = UINT32_MAX, .handle_size = sizeof(int),
    .status_size = 20, .status_source = 2, .in_place = UINTPTR_MAX, .ignored_status = 1,
    .any_source = -2, .null_process = -1, .root = -3, .any_tag = -1,
    .error_truncate = 14, .error_in_status = 17, .error_pending = 18, .error_unknown = 13, .error_other = 15,
    .thread_funneled = 1, .thread_multiple = 3, .cartesian = 2, .graph = 1, .distributed_graph = 3,
    .lock_exclusive = 234, .mode_sequential = 256, .mode_append = 128, .seek_set = 600,
    .world = 0x44000000, .null_comm = 0x04000000, .null_group = 0x08000000, .null_type = 0x0c000000,
    .null_request = 0x2c000000, .byte_type = 0x4c00010d, .int_type = 0x4c000405, .double_type = 0x4c00080b,
    .no_op = 0x5800000e, .sum = 0x58000003};

inline constexpr Abi standard_abi = {
    .kind = AbiKind::standard, .status_size = 32, .in_place = 1,
    .any_source = -1, .null_process = -3, .root = -4, .any_tag = -2,
    .error_truncate = 15, .error_in_status = 19, .error_pending = 18, .error_unknown = 14, .error_other = 16,
    .thread_funneled = 1024, .thread_multiple = 4096, .cartesian = 211, .graph = 212, .distributed_graph = 213,
    .lock_exclusive = 301, .mode_sequential = 64, .mode_append = 1, .seek_set = 403,
    .world = 0x101, .null_comm = 0x100, .null_group = 0x108, .null_type = 0x200, .null_request = 0x180,
    .byte_type = 0x247, .int_type = 0x209, .double_type = 0x214, .no_op = 0x3d, .sum = 0x21};
// clang-format on

/// That of a loaded library, whatever its name. `find` gives the address of a symbol in it, or null.
template <class Find>
std::optional<Abi> abi_of(const Find& find) {
  // First, since a library with the standard interface may hold one of the others within.
  if (void* ask = find("PMPI_Abi_get_version")) {
    int major = -1;
    int minor = -1;
    reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
    if (major > 0) return major == 1 ? std::optional(standard_abi) : std::nullopt;
  }
  if (find("ompi_mpi_comm_world") == nullptr)  // MPIR_Dup_fn is what MPI_DUP_FN stands for
    return find("MPIR_Dup_fn") != nullptr ? std::optional(mpich_abi) : std::nullopt;
  const auto handle = [&](const char* name) { return reinterpret_cast<Handle>(find(name)); };
  Abi abi = openmpi_abi;
  abi.world = handle("ompi_mpi_comm_world");
  abi.null_comm = handle("ompi_mpi_comm_null");
  abi.null_group = handle("ompi_mpi_group_null");
  abi.null_type = handle("ompi_mpi_datatype_null");
  abi.null_request = handle("ompi_request_null");
  abi.byte_type = handle("ompi_mpi_byte");
  abi.int_type = handle("ompi_mpi_int");
  abi.double_type = handle("ompi_mpi_double");
  abi.no_op = handle("ompi_mpi_op_no_op");
  abi.sum = handle("ompi_mpi_op_sum");
  return abi;
}

/// Such as "MPICH 4.0.2", from MPI_Get_library_version. The rest of its text tells who built it, and how.
inline std::array<char, 128> library_version(void* get_library_version) {
  std::array<char, 8192> whole{};
  if (int length = 0; get_library_version != nullptr)
    reinterpret_cast<int (*)(char*, int*)>(get_library_version)(whole.data(), &length);
  whole[std::strcspn(whole.data(), ",\n")] = '\0';
  std::array<char, 128> brief{};
  size_t length = 0;
  for (char* rest = whole.data(); rest != nullptr;) {
    const std::string_view word = strsep(&rest, " \t:");
    if (word == "VERSION") length = 0;  // Cray's begins "MPI VERSION :"
    if (word.empty() || word == "Version" || word == "VERSION" || length + word.size() + 2 > brief.size())
      continue;
    if (length > 0) brief[length++] = ' ';
    std::memcpy(&brief[length], word.data(), word.size());
    length += word.size();
  }
  brief[length] = '\0';
  return brief;
}

}  // namespace rankscope::format
