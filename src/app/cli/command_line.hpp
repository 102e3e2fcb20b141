// Parses the program's words, by the option descriptors of its commands.
#pragma once

#include <functional>

#include "report/options.hpp"

namespace rankscope {

struct Subcommand {
  std::string name;
  std::string help;
  std::vector<Option> options;
  std::string operand_name;
  std::string operand_help;
  size_t fewest_operands = 1;
  size_t most_operands = 1;
  bool operands_are_a_command = false;  ///< then no word after the first of them is an option of ours
  /// Gives the exit status.
  std::function<int(const std::vector<std::string>& operands, const Arguments& arguments)> run;
};

/// What a program's help says around its commands.
struct Introduction {
  std::string name;
  std::string purpose;
  std::string first_steps;
};

/// Runs the subcommand that the words name, or prints help. Throws on bad usage.
int dispatch(const Introduction& program, const std::vector<Subcommand>& subcommands, int argc, char** argv);

}  // namespace rankscope
