// Completion for bash. It works without the bash-completion package, and uses it for a recorded command.
#include <fmt/ranges.h>

#include "app/cli/reference.hpp"
#include "app/cli/usage.hpp"

namespace rankscope {
namespace {

constexpr std::string_view bash_driver = R"sh(
_rankscope_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

# The word at index $1 begins a command line of its own.
_rankscope_inner() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  else
    if (($1 == COMP_CWORD)) && [[ $current != */* ]]; then mapfile -t COMPREPLY < <(compgen -c -- "$current"); fi
    compopt -o default
  fi
}

_rankscope() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local options='' operands=none values='' paths='' index
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    values=$_rankscope_analyses
    [[ ${COMP_WORDS[0]} == *rankscope-mpi ]] || values+=" $_rankscope_others"
    if [[ $current == -* ]]; then _rankscope_offer '--help --version'; else _rankscope_offer "$values"; fi
    return
  fi
  _rankscope_command "${COMP_WORDS[1]}"
  for ((index = 2; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if [[ $operands == command ]]; then _rankscope_inner $((index + 1)); else compopt -o default; fi
    return
  done
  # bash splits --format=json into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if _rankscope_value "${COMP_WORDS[1]}" "$previous"; then
    _rankscope_offer "$values"
    [[ -z $paths ]] || compopt -o "$paths"
  elif [[ $current == -* || $operands != files ]]; then
    _rankscope_offer "$options"
  else
    compopt -o default
  fi
}

complete -F _rankscope rankscope rankscope-mpi
)sh";

std::string bash_command_case(const Subcommand& subcommand) {
  std::string options;
  for (const Option& option : subcommand.options) options += fmt::format("--{} ", option.name);
  const bool is_command = subcommand.operands_are_a_command;
  const char* operands = is_command ? "'command'" : subcommand.most_operands > 0 ? "files" : "none";
  return fmt::format("    {}) options='{}--help{}' operands={} ;;\n", subcommand.name, options,
                     is_command ? " --" : "", operands);
}

std::string bash_value_cases(std::string_view command, const std::vector<Option>& options) {
  std::string cases;
  for (const Option& option : options) {
    if (option.value_name.empty()) continue;
    const std::string letter = option.letter != 0 ? fmt::format(" | {}:-{}", command, option.letter) : "";
    const char* paths = option.value_name == "DIR" ? "dirnames" : takes_path(option) ? "default" : "";
    cases += fmt::format("    {}:--{}{}) values='{}' paths='{}' ;;\n", command, option.name, letter,
                         fmt::join(listed_values(option), " "), paths);
  }
  return cases;
}

}  // namespace

std::string bash_completion(const std::vector<Subcommand>& subcommands) {
  std::vector<std::string> analyses;
  std::vector<std::string> others;
  std::string commands;
  std::string values;
  for (const Subcommand& subcommand : subcommands) {
    (is_analysis(subcommand) ? analyses : others).push_back(subcommand.name);
    commands += bash_command_case(subcommand);
    values += bash_value_cases(subcommand.name, own_options(subcommand));
  }
  return fmt::format(
      "# Completion of rankscope for bash, from 'rankscope reference --format bash'.\n"
      "# shellcheck shell=bash\n\n"
      "_rankscope_analyses='{}'\n_rankscope_others='{}'\n\n"
      "_rankscope_command() {{\n  case $1 in\n{}  esac\n}}\n\n"
      "# Fails unless the option takes a value.\n"
      "_rankscope_value() {{\n  case $1:$2 in\n{}{}    *) return 1 ;;\n  esac\n}}\n{}",
      fmt::join(analyses, " "), fmt::join(others, " "), commands, values,
      bash_value_cases("*", common_options()), bash_driver);
}

}  // namespace rankscope
