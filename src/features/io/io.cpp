#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/causes.hpp"
#include "features/io/feature.hpp"
#include "features/io/findings.hpp"
#include "features/io/tables.hpp"

namespace rankscope {
namespace io {
namespace {

/// A whole path stands for that file alone, so that "out.1" does not bring "out.10" along.
std::vector<bool> matching_files(const Trace& trace, const std::string& text) {
  const bool is_whole = std::ranges::count(trace.files, text) > 0;
  std::vector<bool> wanted;
  wanted.reserve(trace.files.size());
  for (const std::string& path : trace.files)
    wanted.push_back(is_whole ? path == text : path.find(text) != path.npos);
  if (std::ranges::count(wanted, true) > 0 || !has_io(trace)) return wanted;
  std::vector<std::string> names;
  names.reserve(trace.files.size());
  for (const std::string& path : trace.files) names.push_back(path.substr(path.rfind('/') + 1));
  throw Error("--file: no path in this trace contains '{}'{}", text, suggestion(text, names));
}

Scope scope_of(const Request& request) {
  Scope scope{request.run().trace, request.run().selection};
  if (const auto text = request.arguments.text("file")) scope.files = matching_files(scope.trace, *text);
  if (const auto layer = request.arguments.choice("layer", layer_names()))
    scope.layers = {static_cast<IoLayer>(std::ranges::find(layer_names(), *layer) - layer_names().begin())};
  return scope;
}

std::string why_no_io(const Run& run) {
  if (has_io(run.trace)) return "The trace holds I/O, but none in this selection.";
  if (run.trace.format != "rankscope")
    return fmt::format(
        "The trace holds no I/O calls: they are read only from rankscope's own recordings, and this is {}. "
        "For regions and MPI-IO functions, see: {}",
        run.trace.format, run.command_line("profile"));
  return "The trace holds no I/O calls. The program may have used no files; "
         "it may have been linked statically or made system calls itself; or the recording left I/O out.";
}

void summarise_io(const Tallies& tallies, const std::vector<PathUse>& paths, Report& report) {
  const Sum total = total_of(tallies);
  const auto active =
      std::ranges::count_if(tallies, [](const RankTally& rank) { return !rank.files.empty(); });
  report.summary.push_back(fmt::format(
      "{} of {} {} on {}. Summed over ranks that took {}, of which {} was for metadata.", active,
      show_count(std::ssize(tallies), "rank"), describe_amount(total), show_count(std::ssize(paths), "file"),
      show_seconds(seconds(total.time())), show_seconds(seconds(total.metadata.time))));
  Sum incidental;
  int64_t count = 0;
  for (const PathUse& path : paths)
    if (path.is_incidental) {
      incidental.add(path.sum);
      ++count;
    }
  if (count > 0)
    report.summary.push_back(
        fmt::format("Listed last: {} of the system or of Python, or with no data moved ({}, {}).",
                    show_count(count, "file"), show_bytes(static_cast<double>(incidental.bytes())),
                    show_seconds(seconds(incidental.time()))));
}

void mention_unseen_io(const Run& run, std::vector<std::string>& sentences) {
  for (const Unseen& unseen : run.trace.unseen)
    if (unseen.kind == unseen_children || unseen.kind == unseen_mappings)
      sentences.push_back(fmt::format("Not seen on {}: {}.", show_ranks(unseen.ranks), unseen.detail));
}

Report analyse_io(const Request& request) {
  const Run& run = request.run();
  const Scope scope = scope_of(request);
  // These two need much memory for a while, so they come before the sums that are kept.
  Table caused = caused_waits(request, "io");
  std::vector<Finding> findings = find_io_faults(run, scope);
  const auto shared_tallies = std::make_shared<const Tallies>(tally(scope, ByFile::yes));
  const Tallies& tallies = *shared_tallies;
  const auto shared_paths = std::make_shared<const std::vector<PathUse>>(merge_paths(scope, tallies));
  const std::vector<PathUse>& paths = *shared_paths;
  Bandwidth bandwidth =
      measure_bandwidth(scope, request.arguments.integer("points", 1, 100'000).value_or(60));
  Report report{.tables = {files_table(scope, shared_tallies), paths_table(run.trace, shared_paths),
                           ranks_table(tallies), sites_table(run.trace, tallies),
                           phases_table(run.engine, scope), sizes_table(tallies), std::move(bandwidth.table),
                           offsets_table(scope, tallies, paths), calls_table(scope), std::move(caused)}};
  if (report.table("calls").size() == 0) {
    report.summary.push_back(why_no_io(run));
    mention_unseen_io(run, report.summary);
    for (Table& table : report.tables) table.in_text = false;
    return report;
  }
  // Delays know their lines but not their files, so beside one file's tables they would mislead.
  report.tables.back().in_text = scope.files.empty() && scope.layers.empty();
  summarise_io(tallies, paths, report);
  mention_unseen_io(run, report.summary);
  report.findings = std::move(findings);
  if (!bandwidth.plot.text.empty()) report.listings.push_back(std::move(bandwidth.plot));
  return report;
}

}  // namespace
}  // namespace io

void mention_io(const Run& run, Summary summary, std::vector<std::string>& sentences) {
  if (summary != Summary::info) return;
  const io::Sum total = io::total_of(io::tally({run.trace, run.selection}, io::ByFile::no));
  if (total.calls() == 0) return;
  sentences.push_back(
      fmt::format("The ranks {} on files. See: {}", io::describe_amount(total), run.command_line("io")));
}

Command io_command() {
  return {
      .name = "io",
      .help = "What was read and written, by file, rank, site and phase, and what it cost",
      .analyse = io::analyse_io,
      .options = {{"file", "TEXT", "Only this path, or the files whose paths contain this text"},
                  {"layer", "NAME", "Only posix, stdio or mpiio; posix includes the calls made under MPI-IO"},
                  {"points", "N", "How many steps of time the table bandwidth has; 60 by default"}},
      .filters_calls = true};
}

}  // namespace rankscope
