#include <fmt/core.h>

#include <filesystem>

#include "analysis/common/quoting_error.hpp"
#include "base/text.hpp"
#include "cli/reference.hpp"
#include "cli/subcommands.hpp"
#include "commands/commands.hpp"
#include "report/render.hpp"

namespace {

int fail(std::string_view message) {
  std::fputs(fmt::format("error: {}\n", rankscope::printable(message)).c_str(), stderr);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace rankscope;
  try {
    std::vector<Subcommand> subcommands = {record_subcommand(), calibrate_subcommand()};
    for (const Command& command : all_commands()) subcommands.push_back(analysis_subcommand(command));
    subcommands.push_back(view_subcommand());
    subcommands.push_back(doctor_subcommand());
    subcommands.push_back(reference_subcommand(subcommands));
    return dispatch(subcommands, argc, argv);
  } catch (const QuotingError& problem) {
    std::fputs(("error: " + printable_lines(problem.what())).c_str(), stderr);
    return 2;
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::filesystem::filesystem_error& problem) {
    return fail(fmt::format("{}: {}", problem.path1().string(), problem.code().message()));
  } catch (const std::exception& problem) {
    return fail(problem.what());
  }
}
