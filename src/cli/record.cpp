// `rankscope record` on the command line.
#include "launch/record.hpp"

#include "cli/subcommands.hpp"
#include "launch/process_tree.hpp"

namespace rankscope {
namespace {

int record(const std::vector<std::string>& command, const Arguments& arguments) {
  launch::exit_like(launch::record({.command = command,
                                    .folder = arguments.text("output"),
                                    .force = arguments.has("force"),
                                    .mpi = arguments.choice("mpi", {"openmpi", "mpich"}).value_or(""),
                                    .ring_folder = arguments.text("ring-dir"),
                                    .clock = arguments.choice("clock", {"tsc", "monotonic"}).value_or("")}));
}

}  // namespace

Subcommand record_subcommand() {
  return {.name = "record",
          .help = "Run an MPI program and record it, around its launcher or inside it",
          .options = {{"output", "DIR", "The trace to write; by default rankscope.trace", 'o'},
                      {"force", "", "Replace a trace that is already there"},
                      {"mpi", "NAME", "openmpi or mpich; by default, the one that the command uses"},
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
