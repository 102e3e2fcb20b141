// The one list of commands, and running one of them. Every front end goes through here.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

const std::vector<Command>& all_commands();

/// The options that every command takes.
const std::vector<Option>& selection_options();

/// Throws if an option is malformed or does not fit the trace.
Selection select(const Trace& trace, const Arguments& arguments);

/// Would the command write a file, read a binary or load a plug-in, with these options? Then no server may
/// offer it.
bool writes_files(const Command& command, const Arguments& arguments);

/// The command's Report, with its name and the traces' own warnings.
Report run_command(const Command& command, const Request& request);

}  // namespace rankscope
