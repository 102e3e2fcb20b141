// Turns a process's streams of I/O into a rank's `IoCall` rows. The bytes are untrusted.
#pragma once

#include <unordered_map>

#include "ingest/call_decoder.hpp"

namespace rankscope {

/// For one rank at a time, since it adds to the trace's files and sites.
class IoIngest {
 public:
  IoIngest(Trace& trace, Catalogue& catalogue) : trace_(trace), catalogue_(catalogue) {}

  /// After the rank's calls, states and ending. Gives the number of records of unknown kinds.
  uint64_t add(const logs::Process& process, const ProcessNames& names);

 private:
  uint32_t file_index(const std::string& path);

  Trace& trace_;
  Catalogue& catalogue_;
  std::unordered_map<std::string, uint32_t> files_;
};

}  // namespace rankscope
