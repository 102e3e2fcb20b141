#include "app/cli/usage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/subcommands.hpp"
#include "app/commands/commands.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

std::string without_brackets(std::string text) {
  for (size_t open = 0; (open = text.find(" (")) != std::string::npos;)
    text.erase(open, std::min(text.find(')', open), text.size()) - open + 1);
  return text;
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && text.front() >= 'a' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
}

}  // namespace

bool is_analysis(const Subcommand& subcommand) {
  return std::ranges::count(all_commands(), subcommand.name, &Command::name) > 0;
}

std::vector<Option> common_options() {
  const Command with_no_options;
  return analysis_subcommand(with_no_options).options;
}

std::vector<Option> own_options(const Subcommand& subcommand) {
  const auto command = std::ranges::find(all_commands(), subcommand.name, &Command::name);
  return command == all_commands().end() ? subcommand.options : command->options;
}

std::string usage_of(const Subcommand& subcommand) {
  std::string usage = "[OPTION]...";
  const std::string& operand = subcommand.operand_name;
  if (subcommand.operands_are_a_command) return fmt::format("{} -- {}...", usage, operand);
  for (size_t count = 0; count < subcommand.fewest_operands; ++count) usage += " " + operand;
  if (const size_t optional = subcommand.most_operands - subcommand.fewest_operands; optional > 0)
    usage += fmt::format(" [{}]{}", operand, optional > 1 ? "..." : "");
  return usage;
}

std::string label_of(const Option& option) {
  return (option.letter != 0 ? fmt::format("-{}, --", option.letter) : "--") + option.name +
         (option.value_name.empty() ? "" : " " + option.value_name);
}

std::string help_of(const Option& option) {
  return option.help + (option.repeats ? "; may be repeated" : "");
}

std::vector<std::string> listed_values(const Option& option) {
  std::string list = without_brackets(option.help.substr(0, option.help.find(';')));
  if (const size_t colon = list.rfind(": "); colon != std::string::npos) list.erase(0, colon + 2);
  if (list.starts_with("Only ")) list.erase(0, list.find(' '));
  const size_t last = list.rfind(" or ");
  if (option.value_name.empty() || last == std::string::npos) return {};
  list.replace(last, sizeof " or " - 1, ",");
  std::vector<std::string> values;
  for (const std::string_view item : split(list, ','))
    if (is_plain_word(trimmed(item))) values.emplace_back(trimmed(item));
  return values.size() > 1 ? values : std::vector<std::string>();
}

bool takes_path(const Option& option) {
  const std::string& name = option.value_name;
  return name.starts_with("FILE") || name == "DIR" || name == "PATH" || name == "BINARY";
}

}  // namespace rankscope
