#include "app/launch/benchmark.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "app/launch/mpi_detection.hpp"
#include "app/launch/mpi_library.hpp"
#include "app/launch/process_tree.hpp"
#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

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

Path find_benchmark() {
  Path program = parts_folder() / "calibrate";
  if (!exists(program)) throw Error("{} is missing; install rankscope again", program.string());
  return program;
}

}  // namespace

std::string version_of_library(const Path& library) {
  const Output output = output_of({find_benchmark(), library, "--version"});
  const std::string_view text = trimmed(output.text);
  if (output.wait_status != 0)
    throw Error("{} does not load: {}", library.string(), text.substr(text.find(' ') + 1));
  return std::string(text);
}

Path library_to_measure(const std::vector<std::string>& launcher, const std::string& wanted) {
  const Path program = detect_mpi(launcher).launcher;
  return choose_library(wanted.empty() ? family_of_launcher(program) : wanted,
                        {library_of_launcher(program)});
}

std::string run_benchmark(std::vector<std::string> launcher, const Path& library) {
  launcher.insert(launcher.end(), {find_benchmark(), library});
  const CapturedOutput output;
  Child child(launcher);
  std::optional<int> status;
  while (!status) status = child.wait_for(std::chrono::seconds(1));
  if (child.was_signalled()) throw Error("the benchmark was interrupted, so nothing was written");
  if (*status == 0) return output.text();
  std::fputs(output.text().c_str(), stderr);
  throw Error("'{}' {} while running the benchmark on {}, so nothing was written", launcher.front(),
              WIFEXITED(*status) ? fmt::format("exited with {}", WEXITSTATUS(*status))
                                 : fmt::format("died of signal {}", WTERMSIG(*status)),
              launcher.back());
}

}  // namespace rankscope::launch
