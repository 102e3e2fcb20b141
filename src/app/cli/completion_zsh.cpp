// Completion for zsh.
#include <fmt/ranges.h>

#include "app/cli/reference.hpp"
#include "app/cli/usage.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

/// For a part of a specification of _arguments.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped.append(letter == '[' || letter == ']' || letter == ':' ? 1 : 0, '\\') += letter;
  return escaped;
}

std::string zsh_action(const Option& option) {
  if (option.value_name == "DIR") return "_files -/";
  const std::vector<std::string> values = listed_values(option);
  if (values.empty()) return takes_path(option) ? "_files" : " ";
  if (takes_path(option)) return fmt::format("{{compadd {}; _files}}", fmt::join(values, " "));
  return fmt::format("({})", fmt::join(values, " "));
}

std::vector<std::string> zsh_specifications(const Subcommand& subcommand) {
  std::vector<std::string> all = {"--help[Print the help of this command]"};
  for (const Option& option : subcommand.options) {
    const bool takes_value = !option.value_name.empty();
    std::string rest = fmt::format("[{}]", zsh_text(option.help));
    if (takes_value) rest += fmt::format(":{}:{}", zsh_text(option.value_name), zsh_action(option));
    const char* repeats = option.repeats ? "*" : "";
    all.push_back(fmt::format("{}--{}{}{}", repeats, option.name, takes_value ? "=" : "", rest));
    if (option.letter != 0)
      all.push_back(fmt::format("{}-{}{}{}", repeats, option.letter, takes_value ? "+" : "", rest));
  }
  if (subcommand.operands_are_a_command)
    all.push_back(
        fmt::format("*::{}:{{[[ $words[1] == -- ]] && {{ shift words; (( CURRENT-- )) }}; _normal}}",
                    subcommand.operand_name));
  else if (subcommand.most_operands > 0)
    all.push_back(fmt::format("*:{}:_files", subcommand.operand_name));
  return all;
}

}  // namespace

std::string zsh_completion(const std::vector<Subcommand>& subcommands) {
  std::string analyses;
  std::string others;
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    (is_analysis(subcommand) ? analyses : others) +=
        fmt::format("  {}\n", shell_word(subcommand.name + ":" + subcommand.help));
    cases += fmt::format("  {})\n    _arguments -S", subcommand.name);
    for (const std::string& specification : zsh_specifications(subcommand))
      cases += " \\\n      " + shell_word(specification);
    cases += " ;;\n";
  }
  return fmt::format(
      "#compdef rankscope rankscope-mpi\n"
      "# From 'rankscope reference --format zsh'.\n\n"
      "local -a subcommands=(\n{})\n"
      "[[ $service == rankscope-mpi ]] || subcommands+=(\n{})\n"
      "if (( CURRENT == 2 )); then\n"
      "  _describe command subcommands || compadd -- --help --version\n"
      "  return\n"
      "fi\n"
      "shift words\n"
      "(( CURRENT-- ))\n"
      "case $words[1] in\n{}esac\n",
      analyses, others, cases);
}

}  // namespace rankscope
