// `rankscope record` on the command line.
#include "launch/record.hpp"

#include "base/error.hpp"
#include "cli/hang_watch.hpp"
#include "cli/subcommands.hpp"
#include "launch/process_tree.hpp"

namespace rankscope {
namespace {

std::function<bool(const Path&)> hang_watch(const Arguments& arguments) {
  if (const auto timeout = arguments.time("hang-timeout"))
    return HangWatch(std::chrono::nanoseconds(*timeout), arguments.has("kill-on-hang"));
  if (arguments.has("kill-on-hang"))
    throw Error("--kill-on-hang needs --hang-timeout, such as --hang-timeout 60s");
  return nullptr;
}

int record(const std::vector<std::string>& command, const Arguments& arguments) {
  launch::exit_like(launch::record({.command = command,
                                    .folder = arguments.text("output"),
                                    .force = arguments.has("force"),
                                    .mpi = arguments.choice("mpi", {"openmpi", "mpich"}).value_or(""),
                                    .ring_folder = arguments.text("ring-dir"),
                                    .clock = arguments.choice("clock", {"tsc", "monotonic"}).value_or(""),
                                    .watch = hang_watch(arguments)}));
}

}  // namespace

Subcommand record_subcommand() {
  return {.name = "record",
          .help = "Run an MPI program and record it, around its launcher or inside it",
          .options = {{"output", "DIR", "The trace to write; by default rankscope.trace", 'o'},
                      {"force", "", "Replace a trace that is already there"},
                      {"mpi", "NAME", "openmpi or mpich; by default, the one that the command uses"},
                      {"hang-timeout", "TIME",
                       "Explain where the job is, once no rank has completed a call for this long"},
                      {"kill-on-hang", "", "With --hang-timeout: then end the job"},
                      {"ring-dir", "DIR",
                       "A folder on each node for the newest events; by default the trace, or /dev/shm if "
                       "that is remote"},
                      {"clock", "NAME", "tsc (the default, where the kernel trusts it) or monotonic"}},
          .operand_name = "COMMAND",
          .operand_help = "After --, the command to run, such as: mpirun -n 4 ./app",
          .most_operands = SIZE_MAX,
          .operands_are_a_command = true,
          .run = record};
}

}  // namespace rankscope
