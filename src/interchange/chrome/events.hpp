// Sorts the events of one file into processes and tracks.
#pragma once

#include "interchange/chrome/links.hpp"
#include "interchange/chrome/pytorch.hpp"

namespace rankscope::chrome {

struct ThreadRecords {
  std::string name;
  Track* track = nullptr;
  bool has_mpi = false;
  uint32_t seat = 0;
};

struct Process {
  std::string name, labels;
  std::map<std::string, ThreadRecords, std::less<>> threads;  ///< by tid
  Track* asynchronous = nullptr;
  Track* counters = nullptr;
  std::vector<Interval> pauses;  ///< of the recording, in one of our own exports
  std::string unseen_time;       ///< likewise
};

struct File {
  Path path;
  std::map<std::string, Process, std::less<>> processes;  ///< by pid
  FileFacts facts;
  bool starts_late = false;
  int world_size = 0;  ///< of the run that one of our own exports is a part of
  bool is_rocprofilers = false;
  Job job;
  Profile profile;
  const Track* main = nullptr;  ///< in one of PyTorch's
};

/// `origins` is by function, and grows.
File read_file(const Path& path, Draft& draft, Links& links, std::vector<Origin>& origins);

}  // namespace rankscope::chrome
