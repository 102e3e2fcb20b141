// What the command line offers.
#pragma once

#include "app/cli/command_line.hpp"
#include "features/common/command.hpp"

namespace rankscope {

Subcommand record_subcommand();
Subcommand calibrate_subcommand();
Subcommand view_subcommand();
Subcommand doctor_subcommand();
Subcommand analysis_subcommand(const Command& command);

/// Of the terminal behind that descriptor, or COLUMNS.
size_t terminal_width(int descriptor);

}  // namespace rankscope
