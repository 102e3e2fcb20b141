#include "app/launch/time_limit.hpp"

#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"

namespace rankscope::launch {

std::string ask_for_deadline() {
  const std::string job = format::first_variable({"SLURM_JOB_ID"});
  if (job.empty() || format::is_set("SLURM_JOB_END_TIME")) return "";
  // The number of an array's last task is also that of the whole array.
  const Output answer = output_of({"timeout", "5", "env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader",
                                   "--jobs", job, "--format=%A %e"});
  for (const std::string_view line : split(answer.text, '\n'))
    if (const auto fields = split(line, ' '); fields.size() == 2 && fields[0] == job &&
                                              fields[1].find_first_not_of("0123456789") == std::string::npos)
      return std::string(fields[1]);
  return "";
}

}  // namespace rankscope::launch
