// Is there a launcher, and a recorder for its MPI?
#include <algorithm>

#include "app/doctor/checks.hpp"
#include "app/launch/mpi_detection.hpp"
#include "base/error.hpp"
#include "base/loading.hpp"

namespace rankscope::doctor {
namespace {

Check check_recorder(std::string mpi) {
  const std::string name = mpi + " recorder";
  try {
    const Path recorder = launch::find_recorder(mpi);
    const std::string failure = load_failure(recorder);
    if (failure.empty()) return {name, Status::ok, recorder.string() + " loads"};
    return {name, Status::limited, fmt::format("{} does not load: {}", recorder.string(), failure),
            "build or install rankscope again on this system"};
  } catch (const Error&) {
    return {name, Status::limited, "there is none in " + parts_folder().string(),
            fmt::format("load that MPI's module or install lib{}-dev, and build rankscope again", mpi)};
  }
}

Check check_launcher(const launch::Launcher& launcher, const std::vector<std::string>& recordable) {
  const bool starts_any = launcher.mpi.empty();
  const std::string found =
      fmt::format("{}, {}", launcher.program.string(),
                  starts_any ? "whose MPI is told from each program" : "of " + launcher.mpi);
  if (starts_any ? !recordable.empty() : std::ranges::count(recordable, launcher.mpi) > 0)
    return {launcher.name, Status::ok, found};
  return {launcher.name, Status::limited, found + ", has no working recorder", "mend its recorder, below"};
}

}  // namespace

Checks check_mpis() {
  Checks recorders;
  std::vector<std::string> recordable;
  for (const char* mpi : {"openmpi", "mpich"})
    if (recorders.emplace_back(check_recorder(mpi)).status == Status::ok) recordable.emplace_back(mpi);

  Checks checks;
  for (const launch::Launcher& launcher : launch::launchers_on_path())
    checks.push_back(check_launcher(launcher, recordable));
  if (checks.empty())
    checks.push_back({"launcher", Status::failed, "there is no mpirun, mpiexec or srun on the PATH",
                      "load your MPI's module, or install openmpi-bin or mpich"});
  if (std::ranges::count(checks, Status::ok, &Check::status) == 0)
    for (Check& check : checks) check.status = Status::failed;
  checks.insert(checks.end(), recorders.begin(), recorders.end());
  return checks;
}

}  // namespace rankscope::doctor
