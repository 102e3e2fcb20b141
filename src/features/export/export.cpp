#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/target.hpp"
#include "features/export/feature.hpp"

namespace rankscope {
namespace {

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const OutputFormat& format : of_all_features(&Feature::exporters)) names.push_back(format.name);
  std::ranges::sort(names);
  return names;
}

OutputFormat chosen_format(const Arguments& arguments) {
  const auto name = arguments.choice("as", format_names());
  if (!name) throw Error("export needs --as FORMAT, which is {}", show_list(format_names(), "or"));
  const std::vector<OutputFormat> formats = of_all_features(&Feature::exporters);
  return *std::ranges::find(formats, *name, &OutputFormat::name);
}

Path chosen_target(const Arguments& arguments) {
  std::string name = arguments.text("output").value_or("");
  if (name.empty()) throw Error("export needs -o PATH, to say where to write");
  if (name == "-")
    throw Error("export cannot write to standard output; give -o the name of a file or folder");
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return name;
}

bool holds_an_event(const Run& run) {
  return std::ranges::any_of(run.selection.ranks(), [&](int number) {
    const Rank& rank = run.trace.ranks[number];
    return std::ranges::any_of(rank.calls,
                               [&](const Call& call) { return run.selection.touches(number, call); }) ||
           std::ranges::any_of(rank.readings, [&](const Reading& reading) {
             return run.selection.contains(number, reading.time);
           });
  });
}

Target target_for(const OutputFormat& format, const Path& path) {
  Target target{"-o", path, format.files_in_folder};
  for (const Importer& importer : of_all_features(&Feature::importers))
    if (lower_case(importer.format.name) == format.name) target.replaceable = importer.format.recognise;
  return target;
}

Table written_table(const Run& run, const OutputFormat& format, const Path& target) {
  const std::vector<Path> files = files_under(target);
  uintmax_t bytes = 0;
  for (const Path& file : files) bytes += file_size(file);
  const Interval window = run.selection.window().within({0, run.trace.duration});
  return {.name = "written",
          .title = "Written",
          .fields = {{"path"},
                     {"format"},
                     {"files", Unit::count},
                     {"bytes", Unit::bytes},
                     {"ranks", Unit::count},
                     {"duration_s", Unit::seconds}},
          .rows = {{target.string(), format.name, files.size(), bytes, run.selection.ranks().size(),
                    seconds(window.length())}},
          .is_record = true};
}

Report export_trace(const Request& request) {
  const Run& run = request.run();
  const OutputFormat format = chosen_format(request.arguments);
  const Path target = chosen_target(request.arguments);
  if (format.check != nullptr)
    format.check(run.name, run.trace);
  else if (!holds_an_event(run))
    throw Error("{}: the selection holds no event, so there is nothing to export; the trace lasts {}",
                run.name, show_seconds(seconds(run.trace.duration)));
  std::vector<std::string> warnings;
  write_target(target_for(format, target), request,
               [&](const Path& path) { warnings = format.write(run.trace, run.selection, path); });
  return {.tables = {written_table(run, format, target)}, .warnings = std::move(warnings)};
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .help = "Write the trace, or a part of it, for another tool",
          .analyse = export_trace,
          .options = {{"as", "FORMAT", show_list(format_names(), "or")},
                      {"output", "PATH", "The file or folder to make", 'o'},
                      {"force", "", "Replace a file, or an earlier export, of that name"}},
          .is_local = [](const Arguments&) { return true; }};
}

}  // namespace rankscope
