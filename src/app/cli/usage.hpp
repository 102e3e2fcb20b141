// What help, the reference and completion all say about a subcommand and its options.
#pragma once

#include "app/cli/command_line.hpp"

namespace rankscope {

bool is_analysis(const Subcommand& subcommand);
/// Those that every analysis takes.
std::vector<Option> common_options();
/// All but the common ones.
std::vector<Option> own_options(const Subcommand& subcommand);

/// What follows the subcommand's name: "[OPTION]... TRACE [TRACE]".
std::string usage_of(const Subcommand& subcommand);
/// "-o, --output DIR".
std::string label_of(const Option& option);
std::string help_of(const Option& option);

/// The words that its help lists, as in "How to: pooled (the default), whole or counts; a remark".
std::vector<std::string> listed_values(const Option& option);
bool takes_path(const Option& option);

}  // namespace rankscope
