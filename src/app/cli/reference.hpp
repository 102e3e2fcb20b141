// The list of subcommands, described for people, programs and shells.
#pragma once

#include "app/cli/command_line.hpp"

namespace rankscope {

/// Describes `all` as it is when the subcommand runs, so it may be a member of it.
Subcommand reference_subcommand(const std::vector<Subcommand>& all);

std::string markdown_reference(const std::vector<Subcommand>& subcommands);
std::string json_reference(const std::vector<Subcommand>& subcommands);
std::string manual_page(const std::vector<Subcommand>& subcommands);
std::string bash_completion(const std::vector<Subcommand>& subcommands);
std::string zsh_completion(const std::vector<Subcommand>& subcommands);

}  // namespace rankscope
