// An analysis as front ends see it: a function from traces and options to a Report.
#pragma once

#include <memory>

#include "engine/engine.hpp"
#include "report/options.hpp"
#include "report/report.hpp"

namespace rankscope {

/// A trace, and the part of it that the user asked about.
struct Run {
  std::string name;  ///< as the user gave it
  const Engine& engine;
  Selection selection;
  const Trace& trace = engine.trace;

  /// A command line that runs `command` on this trace, for a finding's next step.
  std::string command_line(std::string_view command, std::string_view options = "") const;
};

/// The file that an option names.
struct TextFile {
  std::string option;
  std::string name;
  std::string text;
};

struct Request {
  std::vector<Run> runs;
  Arguments arguments;
  std::vector<TextFile> files;
  std::vector<std::string> other_files;  ///< the operands that are no runs, if the command takes such

  const Run& run() const { return runs.front(); }
};

struct Command {
  std::string name;
  std::string help;
  /// The Report may refer to the request, which must outlive it.
  Report (*analyse)(const Request&) = nullptr;
  std::vector<Option> options;
  size_t fewest_traces = 1;
  size_t most_traces = 1;
  bool is_shared = false;      ///< every process of rankscope-mpi runs it; see base/sharing.hpp
  bool filters_calls = false;  ///< --function and its like mean something for it
  bool takes_other_files = false;
  bool sees_whole_run = false;  ///< as a finding's next step, it is given no window of time
  /// Would it make files, read a binary or load a library? Then no server may run it. May throw instead.
  bool (*is_local)(const Arguments&) = nullptr;
};

}  // namespace rankscope
