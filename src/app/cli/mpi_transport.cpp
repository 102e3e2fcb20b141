#include "app/cli/mpi_transport.hpp"

#include <climits>
#include <thread>

#include "app/launch/mpi_library.hpp"
#include "app/mpi_programs/loaded_mpi.hpp"
#include "base/error.hpp"
#include "base/spmd.hpp"
#include "format/launcher_environment.hpp"
#include "trace/logs/definitions.hpp"
#include "trace/logs/manifest.hpp"

namespace rankscope {
namespace {

/// Under srun, which starts any MPI, the kind that made the trace is known to work with this site's settings.
/// The path in a trace is never loaded, since a trace may come from anyone.
std::string family_of_traces(std::span<char* const> words) {
  for (const char* word : words) {
    try {
      if (!logs::is_trace(word)) continue;
      std::string abi = logs::read_manifest(word).mpi;
      if (const std::vector<Path> files = logs::log_files(word); abi.empty() && !files.empty()) {
        const MappedFile file(files.front());
        for (const logs::ProcessLog& process : logs::scan_log(files.front(), file.bytes()).processes)
          abi = logs::read_definitions(process, file.bytes()).mpi.abi;
      }
      if (abi == "openmpi" || abi == "mpich") return abi;
    } catch (const Error&) {
      continue;  // the command will say what is wrong with it
    }
  }
  return "";
}

Path launchers_library(std::span<char* const> words) {
  std::string wanted = format::first_variable({"RANKSCOPE_MPI"});
  if (wanted.empty()) wanted = launch::family_of_own_launcher();
  const Path own = launch::library_of_own_launcher();
  if (wanted.empty() && own.empty() && format::launcher_rank() >= 0) {
    try {
      return launch::choose_library(family_of_traces(words), {});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the trace is from another machine
    }
  }
  return launch::choose_library(wanted, {own});
}

LoadedMpi load_mpi(const Path& library) try {
  return LoadedMpi(library);
} catch (const std::runtime_error& problem) {
  throw Error("{}", problem.what());
}

/// It sleeps while it waits, since a slower member may need the core.
void wait_gently(const LoadedMpi& mpi, format::Handle request) {
  using namespace std::chrono_literals;
  auto nap = 0us;
  for (int done = 0; mpi.test(&request, &done, mpi.ignored_status) == format::mpi_success && done == 0;) {
    std::this_thread::sleep_for(nap);
    nap = std::min(nap + 1us, 1000us);
  }
}

/// The wrong MPI starts each process as a job of its own.
void check_size(int size, const std::string& mpi) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const char* launched = std::getenv(name)) {
      if (size == 1 && std::strtol(launched, nullptr, 10) > 1)
        throw Error(
            "the launcher started {} processes, but {} does not see them; set RANKSCOPE_MPI to the path of "
            "the right libmpi.so, or give srun the --mpi that your MPI needs",
            launched, mpi);
      return;
    }
}

}  // namespace

MpiTransport::MpiTransport(std::span<char* const> words) {
  static const Path library = launchers_library(words);
  static const LoadedMpi mpi = load_mpi(library);
  int provided = 0;
  int member = 0;
  int size = 1;
  mpi.init_thread(nullptr, nullptr, mpi.thread_funneled, &provided);
  mpi.comm_rank(mpi.world, &member);
  mpi.comm_size(mpi.world, &size);
  end_ = [] { mpi.finalize(); };
  check_size(size, library);
  const auto gather = [](std::string_view own, const std::vector<uint64_t>& sizes) {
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
    format::Handle request = 0;
    mpi.iallgatherv(own.data(), static_cast<int>(own.size()), mpi.byte_type, all.data(), counts.data(),
                    offsets.data(), mpi.byte_type, mpi.world, &request);
    wait_gently(mpi, request);
    return all;
  };
  spmd::join({static_cast<size_t>(member), static_cast<size_t>(size), gather});
}

MpiTransport::~MpiTransport() { end_(); }

}  // namespace rankscope
