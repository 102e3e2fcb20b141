// The commands as data, from which the Python methods are made.
#include <nlohmann/json.hpp>

#include "app/cli/reference.hpp"
#include "app/cli/usage.hpp"

namespace rankscope {
namespace {

using Description = nlohmann::ordered_json;

Description described(const Option& option) {
  return {{"name", option.name},
          {"letter", option.letter != 0 ? Description(std::string(1, option.letter)) : Description()},
          {"value", option.value_name.empty() ? Description() : Description(option.value_name)},
          {"help", option.help},
          {"repeats", option.repeats},
          {"is_path", takes_path(option)},
          {"suggestions", listed_values(option)}};
}

Description described_operands(const Subcommand& subcommand) {
  if (subcommand.most_operands == 0) return nullptr;
  return {
      {"name", subcommand.operand_name},
      {"help", subcommand.operand_help},
      {"fewest", subcommand.fewest_operands},
      {"most", subcommand.most_operands == SIZE_MAX ? Description() : Description(subcommand.most_operands)},
      {"are_a_command", subcommand.operands_are_a_command}};
}

Description described(const Subcommand& subcommand) {
  Description options = Description::array();
  for (const Option& option : subcommand.options) options.push_back(described(option));
  return {{"name", subcommand.name},
          {"help", subcommand.help},
          {"is_analysis", is_analysis(subcommand)},
          {"operands", described_operands(subcommand)},
          {"options", options}};
}

}  // namespace

std::string json_reference(const std::vector<Subcommand>& subcommands) {
  Description commands = Description::array();
  for (const Subcommand& subcommand : subcommands) commands.push_back(described(subcommand));
  return Description{{"schema", 1}, {"version", RANKSCOPE_VERSION}, {"commands", commands}}.dump(1) + "\n";
}

}  // namespace rankscope
