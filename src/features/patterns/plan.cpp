// What a request asks the search for, and how a variant is put in words.
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "features/patterns/found.hpp"

namespace rankscope::patterns {
namespace {

SearchOptions named_patterns(const Library& library, const std::vector<std::string>& names) {
  SearchOptions options;
  for (const std::string& name : names) {
    const Wanted wanted = parse_wanted(library, name, "--only");
    std::vector<Wanted>& list = wanted.pattern->is_builtin ? options.others : options.own;
    if (std::ranges::count(list, wanted) == 0) list.push_back(wanted);
  }
  return options;
}

std::string grid_of(const std::string& shape) {
  const bool begins_with_vowel = shape[0] == '8' || shape.starts_with("11x") || shape.starts_with("18x");
  return fmt::format("{} {} grid", begins_with_vowel ? "an" : "a", fmt::join(split(shape, 'x'), "×"));
}

/// Nothing for what goes without saying.
std::string in_words(const Parameter& parameter) {
  const auto& [name, value] = parameter;
  if (name == "shape" || value == "no" || value == "at once" || value == "faces") return "";
  if ((name == "direction" && value == "1") || (name == "first" && value == "0")) return "";
  if (value == "yes") return name;
  const bool is_phrase = name == "order" && std::isalpha(static_cast<unsigned char>(value[0])) != 0;
  return is_phrase ? value : name + " " + value;
}

}  // namespace

Plan::Plan(const Request& request) {
  // Errors quote the name among several lines, so it may hold no line break of its own.
  for (const TextFile& file : request.files) library.add(printable(file.name), file.text);
  const Arguments& arguments = request.arguments;
  options = arguments.has("only") ? named_patterns(library, arguments.all("only")) : whole_library(library);
  options.gap = static_cast<uint32_t>(arguments.integer("gap", 0, 1'000'000).value_or(options.gap));
  for (const std::string& text : arguments.all("expect"))
    options.expected.push_back(parse_wanted(library, text, "--expect"));
  for (auto* later : {&options.own, &options.others})
    std::erase_if(*later,
                  [&](const Wanted& wanted) { return std::ranges::count(options.expected, wanted) > 0; });
}

std::string title_of(const Placed& placed) {
  std::string title = placed.pattern->title;
  const auto shape = std::ranges::find(placed.parameters, "shape", &Parameter::name);
  if (shape != placed.parameters.end() && shape->value.find('x') != std::string::npos)
    title += " on " + grid_of(shape->value);
  else if (placed.ranks.size() > 2)
    title += " on " + show_count(std::ssize(placed.ranks), "rank");
  std::string details;
  for (const Parameter& parameter : placed.parameters)
    if (const std::string words = in_words(parameter); !words.empty())
      details.append(details.empty() ? "" : ", ").append(words);
  if (!placed.also.empty()) details.append(details.empty() ? "also " : "; also ").append(other_names(placed));
  if (!details.empty()) title += " (" + details + ")";
  return title;
}

std::string other_names(const Placed& placed) {
  return fmt::to_string(fmt::join(placed.also | std::views::transform(&Pattern::name), ", "));
}

std::vector<int> sorted_ranks(const Placed& placed) {
  std::vector<int> ranks = placed.ranks;
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace rankscope::patterns
