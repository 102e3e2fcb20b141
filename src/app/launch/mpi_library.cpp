#include "app/launch/mpi_library.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "app/launch/mpi_detection.hpp"
#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"

namespace rankscope::launch {
namespace {

/// Whose launcher it needs: "openmpi", "mpich", or "" if that cannot be told. Nothing if it is no MPI.
std::optional<std::string> family_of_library(const Path& library) {
  const auto linkage =
      read_linkage(library, {"PMPI_Init", "PMPI_Comm_rank", "ompi_mpi_comm_world", "MPIR_Dup_fn"});
  // A profiling tool may define the first, but has no reason to define the second.
  if (!linkage || !linkage->defined.contains("PMPI_Init") || !linkage->defined.contains("PMPI_Comm_rank"))
    return std::nullopt;
  if (linkage->defined.contains("ompi_mpi_comm_world")) return "openmpi";
  return linkage->defined.contains("MPIR_Dup_fn") ? "mpich" : "";
}

bool fits(const Path& library, const std::string& family) {
  const std::optional<std::string> found = family_of_library(library);
  return found && (family.empty() || found == family);
}

/// In the order of names, libmpi.so comes before its bindings and variants.
Path library_in(const Path& folder, const std::string& family) {
  std::set<Path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
    if (const std::string name = entry.path().filename();
        name.starts_with("libmpi") && name.find(".so") != name.npos)
      files.insert(entry.path());
  const auto found = std::ranges::find_if(files, [&](const Path& file) { return fits(file, family); });
  return found != files.end() ? canonical(*found) : Path();
}

Path library_under(const Path& prefix, const std::string& family) {
  for (const char* folder : {"lib/release", "lib64", "lib", "lib/" RANKSCOPE_MULTIARCH})
    if (Path library = library_in(prefix / folder, family); !library.empty()) return library;
  return {};
}

/// A module's launcher is on the PATH. Cray's MPI has none of its own, and its module sets MPICH_DIR.
Path usual_library(const std::string& family) {
  if (const Path prefix = format::first_variable({"MPICH_DIR"}); !prefix.empty())
    if (Path library = library_under(prefix, family); !library.empty()) return library;
  for (const std::string_view folder : split(format::first_variable({"LD_LIBRARY_PATH"}), ':'))
    if (Path library = library_in(folder, family); !library.empty()) return library;
  for (const Launcher& launcher : launchers_on_path())
    if (Path library = library_of_launcher(launcher.program); fits(library, family)) return library;
  return library_under("/usr", family);
}

}  // namespace

bool loads_mpi(const Path& program, const Linkage& linkage) {
  if (linkage.needed.empty()) return false;
  // By its name, if it is not found yet, as when the job's script loads its module.
  const auto is_named_so = [](std::string_view name) {
    return std::ranges::any_of(std::array{"libmpi.so", "libmpi_", "libmpich", "libmpifort", "libmpicxx"},
                               [&](const char* prefix) { return name.starts_with(prefix); });
  };
  return std::ranges::any_of(linkage.needed, is_named_so) ||
         std::ranges::any_of(libraries_of(program), [](const Path& library) { return fits(library, ""); });
}

std::string family_of_launcher(const Path& launcher) {
  const std::string name = launcher.filename();
  if (name.starts_with("orte") || name.starts_with("prte") || name.ends_with(".openmpi") || name == "jsrun")
    return "openmpi";
  if (name.find("hydra") != std::string::npos || name.ends_with(".mpich") || name == "mpirun_rsh" ||
      name == "mpispawn" || name == "aprun")
    return "mpich";
  if (name != "mpirun" && name != "mpiexec") return "";
  std::error_code ignored;
  const auto has_sibling = [&](const char* sibling) {
    return exists(launcher.parent_path() / sibling, ignored);
  };
  return has_sibling("ompi_info") ? "openmpi" : has_sibling("mpiexec.hydra") ? "mpich" : "";
}

Path library_of_launcher(const Path& launcher) {
  const std::string family = family_of_launcher(launcher);
  return family.empty() ? Path() : library_under(launcher.parent_path().parent_path(), family);
}

Path library_of_own_launcher() {
  for (int process = getppid(); process > 1;) {
    const Path folder = fmt::format("/proc/{}", process);
    std::error_code ignored;
    const Path program = read_symlink(folder / "exe", ignored);
    if (!family_of_launcher(program).empty()) return library_of_launcher(program);
    const std::string status = read_if_possible(folder / "stat");  // PID (NAME) STATE PARENT
    char state = 0;
    if (!(std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> process)) break;
  }
  return {};
}

std::string family_of_own_launcher() {
  if (format::is_set("OMPI_COMM_WORLD_RANK") || format::is_set("JSM_NAMESPACE_RANK")) return "openmpi";
  const bool is_mpich =
      format::is_under_hydra() || *format::first_variable({"MV2_COMM_WORLD_RANK", "MVP_COMM_WORLD_RANK",
                                                           "PALS_RANKID", "ALPS_APP_PE"}) != '\0';
  return is_mpich ? "mpich" : "";
}

Path choose_library(const std::string& wanted, std::vector<Path> likely) {
  const std::string family = lower_case(wanted);
  if (!family.empty() && family != "openmpi" && family != "mpich") {
    if (fits(wanted, "")) return std::filesystem::absolute(wanted);
    throw Error("'{}' is not openmpi, mpich or the path of an MPI's shared library", wanted);
  }
  for (Path& library : likely)
    if (fits(library, family)) return std::move(library);
  if (Path library = usual_library(family); !library.empty()) return library;
  throw Error("no library of {} is found; load its module, or name the path of its libmpi.so",
              family.empty() ? "any MPI" : family);
}

}  // namespace rankscope::launch
