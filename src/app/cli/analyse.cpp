// Runs an analysis from the command line.
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>

#include "app/cli/subcommands.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/open_trace.hpp"
#include "app/commands/option_files.hpp"
#include "base/error.hpp"
#include "base/spmd.hpp"
#include "base/text.hpp"
#include "features/common/table_options.hpp"
#include "report/render.hpp"

namespace rankscope {
namespace {

void write_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error("cannot write the result: {}", std::strerror(errno));
}

int analyse(const Command& command, const std::vector<std::string>& names, const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "csv"}).value_or("text");
  const RenderOptions options{arguments.text("table"), arguments.integer("limit", 0, INT64_MAX),
                              terminal_width(STDOUT_FILENO)};
  std::signal(SIGXFSZ, SIG_IGN);  // an index past `ulimit -f` is then like one on a full disk
  std::deque<Trace> traces;
  std::deque<Engine> engines;
  Request request{.arguments = arguments, .files = read_option_files(command, arguments)};
  for (std::string name : names) {
    while (name.size() > 1 && name.ends_with('/')) name.pop_back();
    if (command.takes_other_files && !is_run(name, arguments)) {
      request.other_files.push_back(name);
      continue;
    }
    const Trace& trace = traces.emplace_back(open_trace(name, arguments));
    const Engine& engine = engines.emplace_back(trace, arguments.text("iteration").value_or(""));
    request.runs.push_back({name, engine, select(engine, command, arguments)});
  }
  std::optional<spmd::Alone> alone;
  if (!command.is_shared || writes_file(command, arguments)) {
    if (!spmd::is_leader()) return 0;
    alone.emplace();
  }
  const Report report = run_command(command, request);
  if (!spmd::is_leader()) return 0;
  alone.emplace();
  (format == "json" ? render_json : format == "csv" ? render_csv : render_text)(report, options, write_out);
  for (const std::string& warning : report.warnings) fmt::print(stderr, "warning: {}\n", printable(warning));
  return report.check_failed ? 1 : 0;
}

}  // namespace

size_t terminal_width(int descriptor) {
  constexpr long narrowest = 40;
  winsize size{};
  if (const char* columns = std::getenv("COLUMNS"); columns != nullptr && *columns != '\0')
    return std::max(std::strtol(columns, nullptr, 10), narrowest);
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? std::max<long>(size.ws_col, narrowest)
                                                                      : RenderOptions().width;
}

Subcommand analysis_subcommand(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back({"format", "FORMAT", "text (the default), json or csv"});
  options.push_back({"table", "NAME", "Only this table; CSV gives the first by default"});
  options.push_back({"limit", "N", "At most N rows a table, or all for 0; text shows 20 by default"});
  options.insert(options.end(), selection_options().begin(), selection_options().end());
  options.insert(options.end(), table_options().begin(), table_options().end());
  return {.name = command.name,
          .help = command.help,
          .options = options,
          .operand_name = "TRACE",
          .operand_help = "A recorded trace, or that of another tool",
          .fewest_operands = command.fewest_traces,
          .most_operands = command.most_traces,
          .run = [&command](const auto& names, const Arguments& arguments) {
            return analyse(command, names, arguments);
          }};
}

}  // namespace rankscope
