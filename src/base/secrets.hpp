// Keeps passwords and keys out of the commands that traces hold, since traces get passed around.
#pragma once

#include <string>
#include <vector>

namespace rankscope {

/// Puts "..." for the values of environment settings, of options that are named like secrets, and for
/// passwords in URLs. A word that is a command itself, as after `sh -c`, is treated alike.
std::vector<std::string> without_secrets(const std::vector<std::string>& command);

/// The same for a line of the shell. Words that hold no secret stay as they were written.
std::string line_without_secrets(std::string_view line);

}  // namespace rankscope
