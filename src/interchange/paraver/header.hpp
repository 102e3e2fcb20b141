// The first line of a .prv file: #Paraver
// (DATE):LENGTH_ns:NODES(CPUS,...):APPLICATIONS:TASKS(THREADS:NODE,...),...
#pragma once

#include <string_view>
#include <vector>

#include "base/quantity.hpp"

namespace rankscope::paraver {

struct Task {
  size_t application = 0;  ///< from 0, as is the node
  size_t node = 0;
  int64_t threads = 0;
  size_t threads_before = 0;  ///< in all earlier tasks
};

struct Header {
  size_t application_count() const { return first_tasks.size() - 1; }

  Time unit = 1000;
  Time duration = 0;
  std::vector<Task> tasks;          ///< of all applications
  std::vector<size_t> first_tasks;  ///< of each application, and then the number of tasks
};

/// Errors begin with `place`.
Header parse_header(std::string_view line, std::string_view place);

}  // namespace rankscope::paraver
