// `rankscope doctor` on the command line.
#include "app/doctor/doctor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "app/cli/subcommands.hpp"
#include "report/render.hpp"

namespace rankscope {
namespace {

int run_doctor(const std::vector<std::string>& folders, const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "csv"}).value_or("text");
  const Report report =
      doctor::examine_host(folders.empty() || folders.front().empty() ? "." : folders.front());
  const auto render = format == "json" ? render_json : format == "csv" ? render_csv : render_text;
  render(report, {.width = terminal_width(STDOUT_FILENO)},
         [](std::string_view text) { fmt::print("{}", text); });
  return report.check_failed ? 1 : 0;
}

}  // namespace

Subcommand doctor_subcommand() {
  return {.name = "doctor",
          .help = "Check MPIs, clocks, perf permissions and the trace's file system",
          .options = {{"format", "FORMAT", "text (the default), json or csv"}},
          .operand_name = "DIR",
          .operand_help = "Where traces will go; by default the present folder",
          .fewest_operands = 0,
          .run = run_doctor};
}

}  // namespace rankscope
