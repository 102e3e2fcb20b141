// trace.json: marks a folder as a trace, and says how the run was started.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace rankscope::logs {

/// A source file, as it was when the run ended.
struct SourceNote {
  std::string checksum;
  bool is_newer = false;  ///< than the binary that names it, or for a script than the run's start
};

struct Manifest {
  std::vector<std::string> command;
  std::string directory;
  std::string started;  ///< ISO 8601, UTC
  std::string mpi;      ///< only in version 1; later logs name their own
  std::map<std::string, std::string> tags;
  std::string note;
  std::string launch;  ///< the same for all `record` processes that one launcher started
  std::string probes;  ///< the text of the probe file
  std::map<std::string, SourceNote> sources;  ///< by whole path
};

/// Does the folder hold a manifest or a log of ours?
bool is_trace(const Path& folder);

/// The logs in a folder, leaving out files of the user's that only have the same extension.
std::vector<Path> log_files(const Path& folder);

/// Throws if it is missing, damaged or of a newer version.
Manifest read_manifest(const Path& folder);
void write_manifest(const Path& folder, const Manifest& manifest);

/// Refuses a file of a later format version.
void check_version(const Path& file, uint64_t version);

}  // namespace rankscope::logs
