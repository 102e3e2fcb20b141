#include "app/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "app/cli/usage.hpp"
#include "base/error.hpp"
#include "base/spmd.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

void declare(CLI::App& parser, const Subcommand& subcommand) {
  CLI::App& app = *parser.add_subcommand(subcommand.name, subcommand.help);
  for (const Option& option : subcommand.options) {
    const std::string names =
        (option.letter != 0 ? fmt::format("-{},--", option.letter) : "--") + option.name;
    if (option.value_name.empty())
      app.add_flag(names, option.help);
    else
      app.add_option(names)
          ->description(help_of(option))
          ->type_name(option.value_name)
          ->expected(1)
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  if (subcommand.operand_name.empty()) return;
  // Their number is checked later, for a clearer message.
  app.add_option(subcommand.operand_name, subcommand.operand_help)
      ->expected(0, -1)
      ->allow_extra_args()
      ->type_name("");
  app.positionals_at_end(subcommand.operands_are_a_command);
}

void check_words(const std::vector<Subcommand>& subcommands, const std::vector<std::string>& words,
                 bool has_dashes) {
  if (words.empty() || words.front().starts_with('-')) return;
  std::vector<std::string> names;
  const auto chosen = std::ranges::find(subcommands, words.front(), &Subcommand::name);
  if (chosen == subcommands.end()) {
    std::ranges::transform(subcommands, std::back_inserter(names), &Subcommand::name);
    const std::string hint = suggestion(words.front(), names);
    throw Error("unknown command '{}'{}", words.front(),
                hint.empty() ? "; 'rankscope --help' lists them" : hint);
  }
  names = {"--help"};
  for (const Option& option : chosen->options) names.push_back("--" + option.name);
  for (const std::string& word : words) {
    if (chosen->operands_are_a_command && !has_dashes) break;
    const std::string name = word.substr(0, word.find('='));
    if (!name.starts_with("--") || std::ranges::find(names, name) != names.end()) continue;
    const std::string hint = suggestion(name, names);
    throw Error("{} has no option {}{}", chosen->name, name,
                hint.empty() ? fmt::format("; see 'rankscope {} --help'", chosen->name) : hint);
  }
}

int run(const Subcommand& subcommand, const CLI::App& app, const std::vector<std::string>& after_dashes) {
  Arguments arguments;
  for (const Option& option : subcommand.options)
    for (const std::string& value : app.get_option("--" + option.name)->results())
      arguments.add(option.name, value);
  std::vector<std::string> operands;
  if (!subcommand.operand_name.empty()) operands = app.get_option(subcommand.operand_name)->results();
  operands.insert(operands.end(), after_dashes.begin(), after_dashes.end());
  const bool too_few = operands.size() < subcommand.fewest_operands;
  if (too_few && subcommand.operands_are_a_command)
    throw Error("{0} needs a {1} after --; see 'rankscope {0} --help'", subcommand.name,
                subcommand.operand_name);
  if (too_few || operands.size() > subcommand.most_operands)
    throw Error("{0} {1} {2} {3}, but got {4}; see 'rankscope {0} --help'", subcommand.name,
                too_few ? "needs" : "takes", too_few ? subcommand.fewest_operands : subcommand.most_operands,
                subcommand.operand_name.empty() ? "operands" : subcommand.operand_name, operands.size());
  return subcommand.run(operands, arguments);
}

}  // namespace

int dispatch(const Introduction& program, const std::vector<Subcommand>& subcommands, int argc, char** argv) {
  char** const end = argv + argc;
  char** const dashes = std::find(argv + 1, end, std::string_view("--"));
  check_words(subcommands, {argv + 1, dashes}, dashes != end);
  CLI::App parser(program.purpose, program.name);
  parser.set_version_flag("--version", "rankscope " RANKSCOPE_VERSION);
  parser.footer("To begin:\n" + program.first_steps);
  parser.require_subcommand(0, 1);
  for (const Subcommand& subcommand : subcommands) declare(parser, subcommand);
  try {
    parser.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& shown) {
    return spmd::is_leader() ? parser.exit(shown) : 0;
  } catch (const CLI::ParseError& problem) {
    throw Error("{}; see --help", problem.what());
  }
  for (const Subcommand& subcommand : subcommands)
    if (parser.got_subcommand(subcommand.name))
      return run(subcommand, *parser.get_subcommand(subcommand.name), {std::min(dashes + 1, end), end});
  if (spmd::is_leader()) std::cerr << parser.help();
  return 2;
}

}  // namespace rankscope
