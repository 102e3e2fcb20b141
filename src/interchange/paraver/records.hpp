// Reads the lines of a .prv file. Tasks are not ranks yet, since only the whole file shows which take part.
#pragma once

#include "interchange/paraver/events.hpp"
#include "interchange/paraver/header.hpp"

namespace rankscope::paraver {

struct Communication {
  const Track* sender = nullptr;
  const Track* receiver = nullptr;
  Time sent = 0, posted = 0, received = 0;
  int64_t bytes = 0;
  int32_t tag = 0;
};

struct TaskRecords {
  std::map<int64_t, ThreadRecords> threads;  ///< by their number, from 1
  bool has_states = false;
};

struct Records {
  Header header;
  std::vector<TaskRecords> tasks;
  /// By application and number: indexes of `tasks`, or nothing for one that the header lacks.
  std::map<std::pair<size_t, int64_t>, std::vector<std::optional<size_t>>> communicators;
  Column<Communication> communications;
  Time end = 0;
  bool starts_late = false;
};

Records read_records(const Path& path, const Labels& labels, Draft& draft);

}  // namespace rankscope::paraver
