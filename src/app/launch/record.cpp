#include "app/launch/record.hpp"

#include <fmt/chrono.h>
#include <sys/wait.h>

#include "app/launch/collect.hpp"
#include "app/launch/environment.hpp"
#include "app/launch/first_death.hpp"
#include "app/launch/launch_name.hpp"
#include "app/launch/process_tree.hpp"
#include "app/launch/time_limit.hpp"
#include "app/launch/trace_folder.hpp"
#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "features/probes/plan/plan.hpp"
#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"

namespace rankscope::launch {
namespace {

using namespace std::chrono_literals;

int run_to_end(Child& child, const Path& folder, const std::function<bool(const Path&)>& watch) {
  std::optional<std::chrono::steady_clock::time_point> asked_to_end;
  for (;;) {
    // Some launchers exit with 0 when they are told to stop. 124 is what timeout(1) gives.
    if (const auto status = child.wait_for(250ms)) return asked_to_end ? W_EXITCODE(124, 0) : *status;
    if (asked_to_end) {
      if (std::chrono::steady_clock::now() - *asked_to_end > 10s) child.send(SIGKILL);
    } else if (watch && watch(folder)) {
      child.send(SIGTERM);
      asked_to_end = std::chrono::steady_clock::now();
    }
  }
}

int run_unrecorded(const std::vector<std::string>& command) {
  Child child(command);
  return run_to_end(child, {}, nullptr);
}

/// Claims a folder, and sets up the environment and the command. If it throws, those two are as they were.
Claim prepare(RecordOptions& options, bool inside_launcher, std::string_view probe_plan) {
  Variables variables = preloading();
  const Path wanted = options.folder.value_or(format::usual_trace_name);
  Claim claim = claim_folder(wanted,
                             {without_secrets(options.command), std::filesystem::current_path(),
                              fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))), "", options.tags,
                              options.note, inside_launcher ? launch_name() : "", options.probe_text},
                             options.force, probe_plan);
  // The Python package reads the name from this line.
  if (claim.is_own && !claim.obstacle.empty())
    say(fmt::format("{} {}, so this run goes to {}", wanted.string(), claim.obstacle, claim.folder.string()));
  variables.merge(options.settings);
  if (std::string deadline = claim.is_own ? ask_for_deadline() : ""; !deadline.empty())
    variables[format::deadline_variable] = std::move(deadline);
  variables[format::trace_variable] = canonical(claim.folder);
  pass_on(variables, options.command);
  return claim;
}

std::string explanation(const std::exception& problem) {
  const auto* of_files = dynamic_cast<const std::filesystem::filesystem_error*>(&problem);
  return of_files != nullptr ? fmt::format("{}: {}", of_files->path1().string(), of_files->code().message())
                             : problem.what();
}

}  // namespace

void say(std::string_view text) {
  std::fputs(fmt::format("rankscope: {}\n", printable(text)).c_str(), stderr);
}

int record(RecordOptions options) {
  const Detection detected = detect_mpi(options.command);
  const long rank = detected.launcher.empty() ? format::launcher_rank() : -1;
  const bool inside_launcher = rank >= 0;
  std::vector<std::string> warnings;
  const std::string probe_plan = options.probe_file.empty()
                                     ? ""
                                     : format::encode_plan(probes::plan_probes(
                                           probes::parse_probe_file(options.probe_file, options.probe_text),
                                           detected.programs, warnings));
  for (const std::string& warning : warnings)
    if (rank <= 0) say("warning: " + printable(warning));

  if (!detected.links_mpi) options.settings[format::without_mpi_variable] = "1";
  Claim claim;
  try {
    claim = prepare(options, inside_launcher, probe_plan);
  } catch (const std::exception& problem) {
    if (rank <= 0) say("warning: the command runs unrecorded: " + explanation(problem));
    return run_unrecorded(options.command);
  }

  std::optional<DeathWatch> deaths;
  const char* chosen_rings = std::getenv(format::ring_variable);  // as the job gets it
  if (!inside_launcher)
    deaths.emplace(claim.folder, chosen_rings != nullptr ? chosen_rings : format::usual_ring_folder);
  int status = 0;
  bool was_stopped = false;
  try {
    Child child(options.command);
    status = run_to_end(child, claim.folder, rank <= 0 ? options.watch : nullptr);
    was_stopped = child.was_signalled();
  } catch (const Error&) {
    if (claim.is_own) inside_launcher ? release_folder(claim.folder) : discard_folder(claim.folder);
    throw;
  }
  try {
    if (detected.submits && status == 0 && logs::log_files(claim.folder).empty()) {
      leave_folder_to_job(claim.folder);
      say(fmt::format("the job is recorded when it runs; next: rankscope report {}",
                      shell_word(claim.folder.string())));
      return status;
    }
    if (!was_stopped && deaths) deaths->note_first_death(status);
    if (!was_stopped && inside_launcher) note_own_death(claim.folder, static_cast<int>(rank), status);
    if (rank <= 0) collect(claim.folder, {detected, inside_launcher, status});
  } catch (const std::exception& problem) {
    say("warning: " + explanation(problem));  // the job's own status must still get out
  }
  if (claim.is_own) release_folder(claim.folder);
  return status;
}

}  // namespace rankscope::launch
