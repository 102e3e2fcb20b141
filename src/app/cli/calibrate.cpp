// `rankscope calibrate` on the command line.
#include "app/cli/subcommands.hpp"
#include "app/launch/benchmark.hpp"
#include "app/launch/record.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/calibration.hpp"
#include "engine/replay/machine_file.hpp"

namespace rankscope {
namespace {

void check_machine_path(const Path& path, bool force) {
  if (is_directory(path)) throw Error("{}: is a folder; name a file, such as machine.toml", path.string());
  if (!force && exists(symlink_status(path)))
    throw Error("{}: already exists; choose another name, or replace it with --force", path.string());
}

void check_calibration(const simulation::Calibration& calibration) {
  if (calibration.ranks == 1)
    throw Error(
        "the benchmark ran on 1 rank and needs 2, as in: mpirun -n 2. If the launcher did start more, it "
        "belongs to another MPI; name its library with --mpi");
  if (!calibration.within_node && !calibration.between_nodes)
    throw Error(
        "the benchmark gave no timings; after --, give a launcher and no program, as in: mpirun -n 2");
}

std::string describe_network(const simulation::Network& network) {
  constexpr int64_t large = 1 << 20;
  return fmt::format("{} for a small message, {}/s for one of 1 MiB, eager {}",
                     show_seconds(network.costs(0).one_way(0) / 1e9),
                     show_bytes(1e9 * large / network.costs(large).one_way(large)),
                     network.eager_limit == INT64_MAX ? "at every size"
                                                      : "up to " + show_count(network.eager_limit, "byte"));
}

std::vector<std::string> calibration_notes(const simulation::Calibration& calibration,
                                           const simulation::Machine& machine) {
  return {calibration.within_node
              ? "within a node: " + describe_network(machine.within_node)
              : "within a node: not measured, as no two ranks shared a host; the same costs as between nodes",
          calibration.between_nodes
              ? "between nodes: " + describe_network(machine.between_nodes)
              : "between nodes: not measured, as all ranks ran on one host; the same costs as within a node"};
}

int calibrate(const std::vector<std::string>& launcher, const Arguments& arguments) {
  const Path path = arguments.text("output").value_or("");
  if (path.empty()) throw Error("calibrate needs a file to write, such as -o machine.toml");
  check_machine_path(path, arguments.has("force"));
  NewFile file(path);  // before the benchmark, so that a wrong path costs no time

  const Path library = launch::library_to_measure(launcher, arguments.text("mpi").value_or(""));
  const simulation::Calibration calibration =
      simulation::read_calibration(launch::run_benchmark(launcher, library));
  check_calibration(calibration);
  const simulation::Machine machine = simulation::calibrated_machine(calibration);
  std::vector<std::string> notes = calibration_notes(calibration, machine);
  notes.insert(notes.begin(), printable(fmt::format("MPI: {} ({})", calibration.library, library.string())));
  if (calibration.disturbed > 0.1)
    notes.emplace_back(
        "warning: the ranks had to share their cores, so costs may be far too high; calibrate on idle nodes");

  file.append("# Measured by rankscope calibrate --");
  for (const std::string& word : launcher) file.append(" " + printable(shell_word(word)));
  for (const std::string& note : notes) file.append("\n# " + capitalised(note));
  file.append("\n\n" + simulation::machine_text(machine));
  check_machine_path(path, arguments.has("force"));
  file.commit();
  for (const std::string& note : notes) launch::say(note);
  launch::say(
      fmt::format("wrote {0}; next: rankscope replay TRACE --machine {0}", shell_word(path.string())));
  return 0;
}

}  // namespace

Subcommand calibrate_subcommand() {
  return {.name = "calibrate",
          .help = "Measure what messages cost under a launcher, and write a machine file for replay",
          .options = {{"output", "FILE", "The machine file to write", 'o'},
                      {"force", "", "Replace a file that is already there"},
                      {"mpi", "NAME",
                       "openmpi, mpich or the path of a libmpi.so; by default, the launcher's own"}},
          .operand_name = "LAUNCHER",
          .operand_help = "After --, a launcher with no program, such as: mpirun -n 2",
          .most_operands = SIZE_MAX,
          .operands_are_a_command = true,
          .run = calibrate};
}

}  // namespace rankscope
