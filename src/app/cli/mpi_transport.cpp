#include "app/cli/mpi_transport.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstring>
#include <functional>
#include <mutex>
#include <numeric>
#include <thread>

#include "app/launch/mpi_library.hpp"
#include "app/mpi_programs/courier.hpp"
#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/residence.hpp"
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

/// Gives the socket to it.
int start_courier(const Path& library, pid_t& process) {
  const Path program = parts_folder() / "courier";
  const std::array<const char*, 3> words = {program.c_str(), library.c_str(), nullptr};
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot start {}: {}", program.string(), std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int failure =
      posix_spawn(&process, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure != 0) throw Error("cannot start {}: {}", program.string(), std::strerror(failure));
  return ends[0];
}

std::atomic<bool> is_leaving_job;

/// Without MPI it cannot tell the others, so it ends as if it were told to, and their launcher ends them.
[[noreturn]] void give_up_job() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::signal(SIGPIPE, SIG_IGN);
    std::fputs("error: MPI or its launcher failed while the processes were at work\n", stderr);
    std::raise(SIGTERM);
  });
  _exit(2);
}

/// Ends this process when its courier or its launcher is gone. MPICH does not notice the latter, and would
/// wait for good for a member that has failed meanwhile.
void watch_job(int socket) {
  const auto launcher = static_cast<int>(format::first_number({"PMI_FD"}));
  // Only a descriptor that is open is certain to stay the launcher's.
  const int watched = fcntl(launcher, F_GETFD) >= 0 ? launcher : -1;
  std::thread([=] {
    std::array<pollfd, 2> ends{{{socket, POLLRDHUP}, {watched, POLLRDHUP}}};
    if (TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), -1)) > 0 && !is_leaving_job) give_up_job();
  }).detach();
}

std::string gather_through(int socket, std::string_view own, const std::vector<uint64_t>& sizes) {
  const uint64_t total = std::accumulate(sizes.begin(), sizes.end(), uint64_t{0});
  if (total > INT_MAX)
    throw Error("the processes' results pass 2 GB, which is the limit; select fewer ranks or less time");
  std::vector<int> request{1};
  request.insert(request.end(), sizes.begin(), sizes.end());
  std::string all(total, '\0');
  if (!courier::send_all(socket, request.data(), request.size() * sizeof(int)) ||
      !courier::send_all(socket, own.data(), own.size()) ||
      !courier::receive_all(socket, all.data(), all.size()))
    give_up_job();
  return all;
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
  const Path library = launchers_library(words);
  socket_ = start_courier(library, courier_);
  courier::Place place;
  if (!courier::receive_all(socket_, &place, sizeof place))
    throw Error("{} did not start; RANKSCOPE_MPI chooses another", library.string());
  check_size(place.size, library);
  spmd::join({static_cast<size_t>(place.member), static_cast<size_t>(place.size),
              std::bind_front(gather_through, socket_)});
  watch_job(socket_);
  hold_only_own_share(place.size);
}

MpiTransport::~MpiTransport() {
  is_leaving_job = true;
  const int end = 0;
  courier::send_all(socket_, &end, sizeof end);
  close(socket_);
  TEMP_FAILURE_RETRY(waitpid(courier_, nullptr, 0));
}

}  // namespace rankscope
