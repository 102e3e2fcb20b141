// The command reference, docs/commands.md.
#include <fmt/core.h>

#include "app/cli/reference.hpp"
#include "app/cli/usage.hpp"

namespace rankscope {
namespace {

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text)
    escaped.append(special.find(letter) != std::string::npos ? 1 : 0, '\\') += letter;
  return escaped;
}

std::string markdown_prose(std::string_view text) { return with_backslashes(text, "|*<`\\"); }

std::string option_table(const std::vector<Option>& options) {
  if (options.empty()) return "";
  std::string table = "\n| Option | Meaning |\n|---|---|\n";
  for (const Option& option : options)
    table += fmt::format("| `{}` | {} |\n", with_backslashes(label_of(option), "|"),
                         markdown_prose(help_of(option)));
  return table;
}

std::string markdown_section(const Subcommand& subcommand) {
  std::string section = fmt::format("\n## {0}\n\n{1}.\n\n    rankscope {0} {2}\n", subcommand.name,
                                    markdown_prose(subcommand.help), usage_of(subcommand));
  if (is_analysis(subcommand))
    section += "\nIt takes the [options of every analysis](#options-of-every-analysis).\n";
  else if (subcommand.most_operands > 0)
    section += fmt::format("\n`{}`: {}\n", subcommand.operand_name, markdown_prose(subcommand.operand_help));
  return section + option_table(own_options(subcommand));
}

}  // namespace

std::string markdown_reference(const std::vector<Subcommand>& subcommands) {
  std::string page =
      "<!-- From 'rankscope reference'. Do not edit; scripts/refresh_reference.py writes it. -->\n"
      "# Commands\n\n"
      "`rankscope COMMAND --help` and `man rankscope` say the same. [Analyses](analyses.md) has the tables "
      "and the\n"
      "exit status. A `TIME` has a unit, as in `1.5s`, `20ms` or `300us`.\n\n"
      "| Command | Purpose |\n|---|---|\n";
  for (const Subcommand& subcommand : subcommands)
    page += fmt::format("| [`{0}`](#{0}) | {1} |\n", subcommand.name, markdown_prose(subcommand.help));
  page += "\n## Options of every analysis\n\n";
  page += "An analysis reads a `TRACE` that was recorded, or [that of another tool](other-formats.md).\n";
  page += option_table(common_options());
  for (const Subcommand& subcommand : subcommands) page += markdown_section(subcommand);
  return page;
}

}  // namespace rankscope
