// `rankscope record`: runs a command with the recorder preloaded.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/files.hpp"

namespace rankscope::launch {

struct RecordOptions {
  std::vector<std::string> command;
  std::optional<Path> folder;
  bool force = false;
  std::map<std::string, std::string> settings;  ///< variables for the recorder; see format/trace_files.hpp
  std::map<std::string, std::string> tags;
  std::string note;
  std::string probe_file, probe_text;  ///< its name and content, if there is one

  /// Called about twice a second while the job runs, in one `record` process only. Returns true to end it.
  std::function<bool(const Path& folder)> watch;
};

/// Gives the command's wait status, after saying on standard error what was recorded. A command that cannot
/// be recorded runs all the same; only mistakes in the options and the command throw.
int record(RecordOptions options);

/// One line on standard error, marked as ours among the program's own output.
void say(std::string_view text);

}  // namespace rankscope::launch
