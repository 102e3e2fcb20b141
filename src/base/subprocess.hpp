// Runs a short command of another program, for what it prints.
#pragma once

#include <string>
#include <vector>

namespace rankscope {

struct Output {
  int wait_status = 0;  ///< also 0 if it could not be started
  std::string text;     ///< standard output and error together
};

/// The program is looked for on the PATH. It gets no input.
Output output_of(const std::vector<std::string>& command);

}  // namespace rankscope
