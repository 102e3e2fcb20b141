// What launchers tell a process about its place in the job, before MPI does.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace rankscope::format {

/// How their programs' names begin.
inline constexpr std::array launcher_names = {"mpirun", "mpiexec", "orterun", "prterun",
                                              "srun",   "aprun",   "jsrun"};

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

inline bool is_set(const char* name) { return std::getenv(name) != nullptr; }

// A launcher may run under another, as mpirun does under Slurm, so each list begins with the innermost.
// Flux hides Slurm's variables and PMI_* of a launcher around it, but not those of the others.

/// -1 when no launcher started this process. A batch script has SLURM_PROCID too, but no step.
inline long launcher_rank() {
  const long rank = first_number({"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MVP_COMM_WORLD_RANK",
                                  "PMI_RANK", "PMI_ID", "FLUX_TASK_RANK", "PMIX_RANK", "JSM_NAMESPACE_RANK",
                                  "PALS_RANKID", "ALPS_APP_PE"});
  return rank < 0 && is_set("SLURM_STEP_ID") ? first_number({"SLURM_PROCID"}) : rank;
}

inline bool is_under_hydra() { return is_set("MPI_LOCALRANKID"); }

/// -1 where the launcher does not tell, as PALS and ALPS do not, nor Hydra with -pmi-port.
inline long launcher_size() {
  if (is_under_hydra()) return first_number({"PMI_SIZE"});
  return first_number({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "MVP_COMM_WORLD_SIZE", "PMI_SIZE",
                       "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE", "SLURM_STEP_NUM_TASKS"});
}

/// The same for all ranks of one MPI_COMM_WORLD; "" where the launcher gives none.
inline std::array<char, 512> launcher_job() {
  std::array<char, 512> name{};
  const char* own = first_variable({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "I_MPI_HYDRA_UUID",
                                    "MPIRUN_ID", "PALS_APID", "ALPS_APP_ID"});
  // A job that Slurm has requeued keeps its numbers. An MPI's own launcher makes a step of only some ranks.
  const bool is_step = is_set("SLURM_STEP_ID") && !is_under_hydra() &&
                       *first_variable({"OMPI_COMM_WORLD_RANK", "MPIRUN_ID"}) == '\0';
  const auto slurm = [](bool is_wanted, const char* variable) {
    return is_wanted ? first_variable({variable}) : "";
  };
  if (is_step || (is_under_hydra() && is_set("SLURM_JOB_ID")))
    std::snprintf(name.data(), name.size(), "%s slurm %s.%s.%s", own, slurm(true, "SLURM_JOB_ID"),
                  slurm(true, "SLURM_RESTART_COUNT"), slurm(is_step, "SLURM_STEP_ID"));
  else
    std::snprintf(name.data(), name.size(), "%s%s", own, first_variable({"FLUX_JOB_ID"}));
  return name;
}

}  // namespace rankscope::format
