#include "app/launch/launch_name.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "app/launch/process_tree.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"
#include "format/log.hpp"

namespace rankscope::launch {
namespace {

/// Hydra's only name for a job is the address at which its proxies reach the launcher.
std::string hydra_address() {
  constexpr int generations = 8;
  pid_t process = getppid();
  for (int step = 0; step < generations && process > 1; ++step, process = parent_of(process)) {
    const std::string command = read_if_possible(fmt::format("/proc/{}/cmdline", process));
    const auto words = split(command, '\0');
    const auto flag = std::ranges::find(words, "--control-port");
    if (flag != words.end() && flag + 1 != words.end()) return std::string(flag[1]);
  }
  return "";
}

}  // namespace

std::string launch_name() {
  if (format::launcher_size() == 1) return "";
  // Open MPI 4 has only 16 bits for a job's name, but a random key as well.
  const std::string text =
      fmt::format("{} {} {} {}", hydra_address(), format::launcher_job().data(), format::launcher_size(),
                  format::first_variable({"OMPI_MCA_orte_precondition_transports"}));
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace rankscope::launch
