// The commands of all features, and running one of them. Every front end goes through here.
#pragma once

#include "features/common/command.hpp"
#include "features/common/selection_options.hpp"

namespace rankscope {

const std::vector<Command>& all_commands();

/// Null if there is none of that name.
const Command* find_command(std::string_view name);

/// Was an option given that names a file to write?
bool writes_file(const Command& command, const Arguments& arguments);

/// The command's Report, with its name and the traces' own warnings.
Report run_command(const Command& command, const Request& request);

}  // namespace rankscope
