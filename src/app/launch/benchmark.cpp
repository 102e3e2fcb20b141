#include "app/launch/benchmark.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "app/launch/mpi_detection.hpp"
#include "app/launch/process_tree.hpp"
#include "base/error.hpp"

namespace rankscope::launch {
namespace {

/// Keeps what this process and its children print. Ranks on other hosts may share no file with us.
class CapturedOutput {
 public:
  CapturedOutput() {
    if (kept_ < 0 || before_ < 0 || dup2(kept_, STDOUT_FILENO) < 0)
      throw Error("cannot keep the benchmark's output: {}", std::strerror(errno));
  }
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() {
    dup2(before_, STDOUT_FILENO);
    close(before_);
    close(kept_);
  }

  std::string text() const { return read_if_possible(fmt::format("/proc/self/fd/{}", kept_)); }

 private:
  int before_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  int kept_ = memfd_create("benchmark", MFD_CLOEXEC);
};

Path find_benchmark(std::string mpi) {
  const Path folder = find_recorder(mpi).parent_path();
  Path program = folder / ("calibrate-" + mpi);
  if (!exists(program)) throw Error("{}: the benchmark is missing; build rankscope again", program.string());
  return program;
}

}  // namespace

std::string run_benchmark(std::vector<std::string> launcher, std::string mpi) {
  launcher.push_back(find_benchmark(mpi.empty() ? detect_mpi(launcher).mpi : std::move(mpi)));
  const CapturedOutput output;
  Child child(launcher);
  std::optional<int> status;
  while (!status) status = child.wait_for(std::chrono::seconds(1));
  if (child.was_signalled()) throw Error("the benchmark was interrupted, so nothing was written");
  if (*status == 0) return output.text();
  std::fputs(output.text().c_str(), stderr);
  throw Error("'{}' {} while running {}, so nothing was written", launcher.front(),
              WIFEXITED(*status) ? fmt::format("exited with {}", WEXITSTATUS(*status))
                                 : fmt::format("died of signal {}", WTERMSIG(*status)),
              launcher.back());
}

}  // namespace rankscope::launch
