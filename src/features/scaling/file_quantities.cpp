// The quantities of files of measurements. Rows of several files are pooled by their titles.
#include <cmath>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/table_options.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "features/scaling/parameters.hpp"
#include "features/scaling/quantities.hpp"

namespace rankscope::scaling {
namespace {

std::vector<Measurements> files_of(const Request& request) {
  std::vector<Measurements> files;
  files.reserve(request.other_files.size());
  for (const std::string& name : request.other_files)
    files.push_back(read_measurements(name, request.arguments));
  if (files.empty()) return files;
  if (!request.runs.empty())
    throw Error("{}: a run cannot be fitted together with measurements", request.runs.back().name);
  if (request.arguments.integer("job", 1, INT32_MAX).value_or(1) != 1)
    throw Error("--job: {} holds only one job", request.other_files.front());
  for (const std::string option : {"values", "ranks", "from", "to", "phase"})
    if (request.arguments.has(option)) throw Error("--{} is for runs, not for files of measurements", option);
  for (const std::string& name : chosen_parameters(request.arguments))
    for (Measurements& file : files)
      for (auto& heading : file.headings) {
        if (!is_known_as(heading.title, name) || std::exchange(heading.is_parameter, true)) continue;
        if (!file.columns.empty())
          file.columns += fmt::format("; but --parameter makes '{}' a parameter", heading.title);
      }
  return files;
}

std::vector<Variable> variables_of_files(std::span<const Measurements> files) {
  size_t rows = 0;
  for (const Measurements& file : files) rows += file.entries.size();
  std::vector<Variable> variables;
  size_t first = 0;
  for (const Measurements& file : files) {
    for (size_t column = 0; column < file.headings.size(); ++column) {
      if (!file.headings[column].is_parameter) continue;
      const std::string& title = file.headings[column].title;
      auto found = std::ranges::find(variables, title, &Variable::name);
      if (found == variables.end()) found = variables.insert(found, {title, std::vector<double>(rows, NAN)});
      for (size_t row = 0; row < file.entries.size(); ++row)
        found->values[first + row] = file.entries[row].numbers[column];
    }
    first += file.entries.size();
  }
  return variables;
}

bool names_a_total(const std::string& name) {
  const std::string word = lower_case(name);
  return word.starts_with("total") || word == "main" || word == "main()" || word == "time" ||
         word == "run_time" || word == "runtime";
}

Quantity quantity_of(const Measurements::Heading& heading, const Measurements::Entry& entry, bool is_alone) {
  Quantity quantity{entry.label, "measurement", heading.unit};
  if (entry.label.empty()) {
    quantity.name = heading.title;
    if (heading.unit == Unit::seconds && !names_a_total(heading.title)) quantity.part_of = "the time";
    return quantity;
  }
  if (!is_alone) quantity.name += ": " + heading.title;
  if (!entry.holds_others && !names_a_total(entry.label)) quantity.part_of = "the " + heading.title;
  return quantity;
}

/// Efficiencies and speed-ups are known by their names, if their values agree.
void recognise_ratio(Quantity& quantity) {
  std::string name = lower_case(quantity.name);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  double least = INFINITY, most = 0;
  for (const Point& point : quantity.points) {
    least = std::min(least, std::ranges::min(point.values));
    most = std::max(most, std::ranges::max(point.values));
  }
  if (quantity.unit == Unit::seconds || least <= 0) return;
  // A little above 1 is a superlinear run, not a tiny percentage.
  const bool in_per_cent = most > 5 && most <= 100;
  if (name.find("efficiency") != std::string::npos && (most <= 1 || in_per_cent)) {
    quantity.kind = "efficiency";
    quantity.unit = in_per_cent ? Unit::plain : Unit::share;
  } else if (name.find("speedup") != std::string::npos) {
    quantity.kind = "speedup";
  }
  if (quantity.kind != "measurement") quantity.part_of.clear();
}

}  // namespace

std::optional<Survey> survey_files(const Request& request, std::vector<std::string>& warnings) {
  const std::vector<Measurements> files = files_of(request);
  if (files.empty()) return std::nullopt;
  Survey survey{plan_study(variables_of_files(files), request.arguments, warnings)};
  std::vector<std::pair<std::string, std::string>> tables;
  for (size_t index = 0; index < files.size(); ++index)
    if (!files[index].columns.empty()) tables.emplace_back(request.other_files[index], files[index].columns);
  survey.sentences = column_sentences(tables);
  const std::vector<Setting> settings = std::exchange(survey.study.settings, {});
  auto setting = settings.begin();
  std::map<std::pair<std::string, std::string>, size_t> indexes;
  for (const Measurements& file : files) {
    const bool is_alone = std::ranges::count(file.headings, false, &Measurements::Heading::is_parameter) == 1;
    for (const auto& entry : file.entries) {
      for (size_t column = 0; column < file.headings.size(); ++column) {
        const auto& heading = file.headings[column];
        if (heading.is_parameter || std::isnan(entry.numbers[column])) continue;
        const auto [found, is_new] = indexes.try_emplace({entry.label, heading.title}, indexes.size());
        if (is_new) survey.quantities.push_back(quantity_of(heading, entry, is_alone));
        add_measurement(survey.quantities[found->second].points, *setting, entry.numbers[column]);
      }
      ++setting;
    }
  }
  if (survey.quantities.empty())
    throw Error("{}: no column holds measured numbers", request.other_files.front());
  std::ranges::for_each(survey.quantities, recognise_ratio);
  return survey;
}

}  // namespace rankscope::scaling
