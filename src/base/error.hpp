// The one exception for what the user can mend: bad usage or bad input.
#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace rankscope {

/// Its text gives the place, the cause and the way out.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace rankscope
