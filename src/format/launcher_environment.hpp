// What launchers tell a process about its place in the job, before MPI does.
#pragma once

#include <cstdlib>
#include <initializer_list>

namespace rankscope::format {

/// The first of these variables that is set, or "".
inline const char* first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names)
    if (const char* value = std::getenv(name)) return value;
  return "";
}

inline long first_number(std::initializer_list<const char*> names) {
  const char* text = first_variable(names);
  return *text != '\0' ? std::strtol(text, nullptr, 10) : -1;
}

/// -1 when no launcher started this process. A batch script has SLURM_PROCID too, but no step.
inline long launcher_rank() {
  const long rank =
      first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "FLUX_TASK_RANK"});
  return rank < 0 && std::getenv("SLURM_STEP_ID") != nullptr ? first_number({"SLURM_PROCID"}) : rank;
}

inline long launcher_size() {
  return first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "FLUX_JOB_SIZE"});
}

/// The same for all ranks of one MPI_COMM_WORLD; "" where the launcher gives none.
inline const char* launcher_job() {
  return first_variable({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "FLUX_JOB_ID"});
}

}  // namespace rankscope::format
