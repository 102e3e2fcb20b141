#include "app/cli/mpi_transport.hpp"

#include <dlfcn.h>

#include <climits>

#include "app/launch/mpi_detection.hpp"
#include "app/launch/mpi_family.hpp"
#include "app/mpi_programs/transport.h"
#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/spmd.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"
#include "trace/logs/manifest.hpp"

namespace rankscope {
namespace {

Path transport_of(const std::string& mpi) { return parts_folder() / fmt::format("libtransport-{}.so", mpi); }

/// Under srun, which starts any MPI, the one that made the trace is known to work with this site's settings.
std::string mpi_of_traces(std::span<char* const> words) {
  for (const char* word : words) {
    try {
      std::string mpi = logs::read_manifest(word).mpi;
      if ((mpi == "openmpi" || mpi == "mpich") && exists(transport_of(mpi))) return mpi;
    } catch (const Error&) {
      continue;  // it is no trace of ours
    }
  }
  return "";
}

std::string launchers_mpi(std::span<char* const> words) {
  if (const char* text = std::getenv("RANKSCOPE_MPI")) {
    std::string named = lower_case(text);
    if (named != "openmpi" && named != "mpich")
      throw Error("RANKSCOPE_MPI is '{}', but must be openmpi or mpich", named);
    return named;
  }
  const std::string mpi = launch::mpi_of_environment();
  return mpi.empty() && format::launcher_rank() >= 0 ? mpi_of_traces(words) : mpi;
}

const rankscope_transport& load_transport(std::string& mpi) {
  launch::find_recorder(mpi);  // it chooses the MPI if nothing did
  const Path path = transport_of(mpi);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);  // global, for MPI's own plug-ins
  const void* found = library != nullptr ? dlsym(library, "rankscope_transport_functions") : nullptr;
  if (found == nullptr) throw Error("{}; is {} installed, or its module loaded?", dlerror(), mpi);
  return *static_cast<const rankscope_transport*>(found);
}

/// The wrong MPI starts each process as a job of its own.
void check_size(int size, const std::string& mpi) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const char* launched = std::getenv(name)) {
      if (size == 1 && std::strtol(launched, nullptr, 10) > 1)
        throw Error(
            "the launcher started {} processes, but {} does not see them; set RANKSCOPE_MPI to openmpi or "
            "mpich, or "
            "give srun the --mpi that your MPI needs",
            launched, mpi);
      return;
    }
}

}  // namespace

MpiTransport::MpiTransport(std::span<char* const> words) {
  std::string mpi = launchers_mpi(words);
  const rankscope_transport& functions = load_transport(mpi);
  int member = 0;
  int size = 1;
  functions.start(&member, &size);
  end_ = functions.end;
  check_size(size, mpi);
  const auto gather = [&functions](std::string_view own, const std::vector<uint64_t>& sizes) {
    std::vector<int> counts;
    std::vector<int> offsets;
    uint64_t total = 0;
    for (const uint64_t count : sizes) {
      counts.push_back(static_cast<int>(count));
      offsets.push_back(static_cast<int>(total));
      total += count;
    }
    if (total > INT_MAX)
      throw Error("the processes' results pass 2 GB, which is the limit; select fewer ranks or less time");
    std::string all(total, '\0');
    functions.gather(own.data(), static_cast<int>(own.size()), all.data(), counts.data(), offsets.data());
    return all;
  };
  spmd::join({static_cast<size_t>(member), static_cast<size_t>(size), gather});
}

MpiTransport::~MpiTransport() { end_(); }

}  // namespace rankscope
