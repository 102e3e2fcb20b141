// Is there a launcher, which MPI does it belong to, and does the recorder load?
#include "app/doctor/checks.hpp"
#include "app/launch/benchmark.hpp"
#include "app/launch/environment.hpp"
#include "app/launch/mpi_detection.hpp"
#include "app/launch/mpi_library.hpp"
#include "base/error.hpp"
#include "base/loading.hpp"

namespace rankscope::doctor {
namespace {

Check check_recorder() {
  const Path recorder = launch::recorder_path();
  const std::string failure = exists(recorder) ? load_failure(recorder) : "there is none";
  if (failure.empty()) return {"recorder", Status::ok, recorder.string() + " loads"};
  return {"recorder", Status::failed, fmt::format("{} does not load: {}", recorder.string(), failure),
          "build or install rankscope again on this system"};
}

Check check_launcher(const launch::Launcher& launcher) {
  const std::string program = launcher.program;
  try {
    const Path library = launch::library_to_measure({program}, "");
    const bool starts_any = launch::family_of_launcher(program).empty();
    return {launcher.name, Status::ok,
            fmt::format("{}, {} {} ({})", program, starts_any ? "for any MPI, here" : "of",
                        launch::version_of_library(library), library.string())};
  } catch (const Error& problem) {
    return {launcher.name, Status::limited, fmt::format("{}; {}", program, problem.what()),
            "recording does not need it, but calibrate and rankscope-mpi do"};
  }
}

}  // namespace

Checks check_mpis() {
  Checks checks;
  for (const launch::Launcher& launcher : launch::launchers_on_path())
    checks.push_back(check_launcher(launcher));
  if (checks.empty())
    checks.push_back({"launcher", Status::failed, "there is no mpirun, mpiexec or srun on the PATH",
                      "load your MPI's module, or install openmpi-bin or mpich"});
  checks.push_back(check_recorder());
  return checks;
}

}  // namespace rankscope::doctor
