#include "features/common/command.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rankscope {

std::string Run::command_line(std::string_view command, std::string_view options) const {
  return fmt::format("rankscope {} {}{}{}", command, shell_word(name), options.empty() ? "" : " ", options);
}

}  // namespace rankscope
