#include "app/launch/record.hpp"

#include <fmt/chrono.h>
#include <sys/wait.h>

#include "app/launch/collect.hpp"
#include "app/launch/environment.hpp"
#include "app/launch/first_death.hpp"
#include "app/launch/process_tree.hpp"
#include "app/launch/trace_folder.hpp"
#include "base/error.hpp"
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

}  // namespace

void say(std::string_view text) {
  std::fputs(fmt::format("rankscope: {}\n", printable(text)).c_str(), stderr);
}

int record(RecordOptions options) {
  const Detection detected = detect_mpi(options.command);
  if (options.mpi.empty()) options.mpi = detected.mpi;
  const Path recorder = find_recorder(options.mpi);
  const long rank = detected.has_launcher ? -1 : format::launcher_rank();
  const bool inside_launcher = rank >= 0;

  const std::string probe_plan =
      options.probe_file.empty()
          ? ""
          : format::encode_plan(probes::plan_probes(
                probes::parse_probe_file(options.probe_file, options.probe_text), detected.programs));

  const Path name = options.folder.value_or(default_folder(!inside_launcher && !options.force));
  prepare_folder(name,
                 {options.command, std::filesystem::current_path(),
                  fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))), options.mpi, options.tags,
                  options.note, inside_launcher ? launch_name() : "", options.probe_text},
                 options.force, probe_plan);
  const Path folder = std::filesystem::canonical(name);
  Variables variables = options.settings;
  variables[format::trace_variable] = folder;
  preload(recorder, variables, options.command);
  if (!inside_launcher) forward_to_other_hosts(variables, folder, options.command);

  const auto clean_up = [&] {
    std::error_code ignored;
    remove(folder / format::forwarding_name, ignored);
  };
  std::optional<DeathWatch> deaths;
  if (!inside_launcher) deaths.emplace(folder);
  int status = 0;
  bool was_stopped = false;
  try {
    Child child(options.command);
    status = run_to_end(child, name, rank <= 0 ? options.watch : nullptr);
    was_stopped = child.was_signalled();
  } catch (const Error&) {
    clean_up();
    if (!inside_launcher) discard_folder(folder);
    throw;
  }
  clean_up();
  try {
    if (!was_stopped && deaths) deaths->note_first_death(status);
    if (!was_stopped && inside_launcher) note_own_death(folder, static_cast<int>(rank), status);
    if (rank <= 0) collect(name, {detected, options.mpi, inside_launcher, status});
  } catch (const std::exception& problem) {
    say(fmt::format("warning: {}", problem.what()));  // the job's own status must still get out
  }
  return status;
}

}  // namespace rankscope::launch
