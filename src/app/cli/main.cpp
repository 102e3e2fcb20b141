#include <fmt/core.h>

#include <filesystem>

#include "app/cli/mpi_transport.hpp"
#include "app/cli/reference.hpp"
#include "app/cli/subcommands.hpp"
#include "app/cli/usage.hpp"
#include "app/commands/commands.hpp"
#include "base/error.hpp"
#include "base/spmd.hpp"
#include "base/text.hpp"
#include "features/common/quoting_error.hpp"
#include "report/render.hpp"
#include "trace/symbols/debug_servers.hpp"

namespace rankscope {
namespace {

int run(bool in_processes, int argc, char** argv) {
  std::vector<Subcommand> subcommands = {record_subcommand(), calibrate_subcommand()};
  for (const Command& command : all_commands()) subcommands.push_back(analysis_subcommand(command));
  subcommands.insert(subcommands.end(),
                     {view_subcommand(), doctor_subcommand(), reference_subcommand(subcommands)});
  if (!in_processes)
    return dispatch({"rankscope", "Records an MPI program, and says why it is slow or stuck.",
                     "  rankscope record -o run.trace -- mpirun -n 4 ./app\n  rankscope report run.trace"},
                    subcommands, argc, argv);
  std::erase_if(subcommands, [&](const Subcommand& subcommand) {
    if (!is_analysis(subcommand) && argc > 1 && subcommand.name == argv[1])
      throw Error("rankscope-mpi runs only analyses; use 'rankscope {}'", subcommand.name);
    return !is_analysis(subcommand);
  });
  return dispatch({"rankscope-mpi", "Shares an analysis of rankscope among MPI processes.",
                   "  mpirun -n 8 rankscope-mpi waits run.trace"},
                  subcommands, argc, argv);
}

/// What to tell the user if `work` throws.
std::optional<std::string> problem_of(const std::function<void()>& work) {
  const auto line = [](std::string_view message) { return printable(message) + "\n"; };
  try {
    work();
    return std::nullopt;
  } catch (const spmd::Ended&) {
    return std::nullopt;  // the member that ended it says why
  } catch (const QuotingError& problem) {
    return printable_lines(problem.what());
  } catch (const std::bad_alloc&) {
    return line("out of memory, and of room in TMPDIR");
  } catch (const std::filesystem::filesystem_error& problem) {
    return line(fmt::format("{}: {}", problem.path1().string(), problem.code().message()));
  } catch (const std::exception& problem) {
    return line(problem.what());
  }
}

}  // namespace
}  // namespace rankscope

int main(int argc, char** argv) {
  using namespace rankscope;
  forbid_debug_servers();
  std::optional<MpiTransport> mpi;
  int status = 0;
  const auto problem = spmd::leave(problem_of([&] {
    if (std::string_view(argv[0]) == "rankscope-mpi") mpi.emplace(std::span(argv + 1, argv + argc));
    status = run(mpi.has_value(), argc, argv);
  }));
  if (!spmd::is_leader()) return 0;
  if (problem) std::fputs(("error: " + *problem).c_str(), stderr);
  return problem ? 2 : status;
}
