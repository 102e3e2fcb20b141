#include "app/launch/mpi_family.hpp"

#include <algorithm>

#include "base/loading.hpp"
#include "format/launcher_environment.hpp"

namespace rankscope::launch {
namespace {

/// By the symbols that the recorder itself goes by.
std::string mpi_of_library(const Path& library) {
  const auto linkage = read_linkage(
      library, {"PMPI_Init", "PMPI_Comm_rank", "ompi_mpi_comm_world", "MPIR_Dup_fn", "MPI_Abi_get_version"});
  // A profiling tool may define the first, but has no reason to define the second.
  if (!linkage || !linkage->defined.contains("PMPI_Init") || !linkage->defined.contains("PMPI_Comm_rank"))
    return "";
  if (linkage->defined.contains("ompi_mpi_comm_world")) return "openmpi";
  if (linkage->defined.contains("MPIR_Dup_fn")) return "mpich";
  return linkage->defined.contains("MPI_Abi_get_version") ? standard_abi : unknown_abi;
}

/// For a library that is not found yet, as when the job's script loads its module.
std::string mpi_of_name(std::string_view name) {
  const auto begins = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  if (begins({"libmpi_abi"})) return standard_abi;
  if (begins({"libmpi.so.20", "libmpi.so.40", "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpi_ibm"}))
    return "openmpi";
  return begins({"libmpi.so", "libmpi_", "libmpich", "libmpifort", "libmpicxx"}) ? "mpich" : "";
}

}  // namespace

std::string mpi_of_program(const Path& program, const Linkage& linkage) {
  if (linkage.needed.empty()) return "";
  std::string found;
  // One that we cannot record may be a layer over one that we can.
  for (const Path& library : libraries_of(program)) {
    const std::string mpi = mpi_of_library(library);
    if (mpi == "openmpi" || mpi == "mpich") return mpi;
    if (found.empty()) found = mpi;
  }
  for (const std::string& name : linkage.needed)
    if (found.empty()) found = mpi_of_name(name);
  return found;
}

std::string mpi_of_launcher(const Path& launcher) {
  const std::string name = launcher.filename();
  if (name.starts_with("orterun") || name.starts_with("prte") || name.ends_with(".openmpi") ||
      name == "jsrun")
    return "openmpi";
  if (name.find("hydra") != std::string::npos || name.ends_with(".mpich") || name == "mpirun_rsh" ||
      name == "aprun")
    return "mpich";
  if (name != "mpirun" && name != "mpiexec") return "";
  std::error_code ignored;
  const auto has_sibling = [&](const char* sibling) {
    return exists(launcher.parent_path() / sibling, ignored);
  };
  return has_sibling("ompi_info") ? "openmpi" : has_sibling("mpiexec.hydra") ? "mpich" : "";
}

std::string mpi_of_environment() {
  if (format::is_set("OMPI_COMM_WORLD_RANK") || format::is_set("JSM_NAMESPACE_RANK")) return "openmpi";
  const bool is_mpich =
      format::is_under_hydra() || *format::first_variable({"MV2_COMM_WORLD_RANK", "MVP_COMM_WORLD_RANK",
                                                           "PALS_RANKID", "ALPS_APP_PE"}) != '\0';
  return is_mpich ? "mpich" : "";
}

}  // namespace rankscope::launch
