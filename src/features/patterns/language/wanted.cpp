// Patterns and parameters as options name them.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/patterns/language/choices.hpp"

namespace rankscope::patterns {
namespace {

/// One spelling for values that mean the same.
std::string canonical(std::string_view value) {
  std::string text = lower_case(value);
  const auto items = split(text, ',');
  if (items.size() > 1 && std::ranges::count(items, items[0]) == std::ssize(items))
    text = std::string(items[0]);
  return text == "yes" ? "1" : text == "no" ? "0" : text == "none" ? "-1" : text;
}

/// A comma parts two parameters only if a `NAME=` follows, since values such as "yes,no" have commas too.
std::vector<Parameter> split_parameters(std::string_view text) {
  std::vector<Parameter> parameters;
  if (trimmed(text).empty()) return parameters;
  for (const std::string_view piece : split(text, ',')) {
    const size_t equals = piece.find('=');
    if (equals != std::string_view::npos)
      parameters.push_back(
          {lower_case(trimmed(piece.substr(0, equals))), std::string(trimmed(piece.substr(equals + 1)))});
    else if (!parameters.empty() && !trimmed(piece).empty())
      parameters.back().value += "," + std::string(trimmed(piece));
    else
      throw Error("expected NAME=VALUE, but found '{}'", printable(trimmed(piece)));
  }
  for (auto& [name, value] : parameters) {
    if (value.size() >= 2 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);
    if (value.empty()) throw Error("'{}' has no value", printable(name));
  }
  return parameters;
}

}  // namespace

Wanted parse_wanted(const Library& library, std::string_view text, std::string_view what) try {
  text = trimmed(text);
  const size_t open = text.find('(');
  Wanted wanted{&library.find(trimmed(text.substr(0, open)))};
  if (open == std::string_view::npos) return wanted;
  if (!text.ends_with(')')) throw Error("expected ')' at the end of '{}'", printable(text));

  std::vector<std::string> known = {"size"};
  for (const std::string& name : names_of(wanted.pattern->definition->parameters))
    if (std::ranges::count(known, name) == 0) known.push_back(name);
  for (Parameter& parameter : split_parameters(text.substr(open + 1, text.size() - open - 2))) {
    if (std::ranges::count(known, parameter.name) == 0) {
      const std::string hint = suggestion(parameter.name, known);
      throw Error("'{}' has no parameter '{}'{}", wanted.pattern->name, printable(parameter.name),
                  hint.empty() ? "; it has " + show_list(known) : hint);
    }
    if (parameter.name != "size")
      wanted.parameters.push_back(std::move(parameter));
    else if (!(wanted.size = parse_count(parameter.value)))
      throw Error("size must be a number of ranks, not '{}'", printable(parameter.value));
  }
  return wanted;
} catch (const Error& error) {
  throw Error("{}: {}", what, error.what());
}

std::string show_parameters(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

bool has_value(const std::vector<Parameter>& found, const Parameter& wanted) {
  return std::ranges::any_of(found, [&](const Parameter& each) {
    return each.name == wanted.name && canonical(each.value) == canonical(wanted.value);
  });
}

bool Wanted::accepts(int group_size, const std::vector<Parameter>& found) const {
  if (size && *size != group_size) return false;
  return std::ranges::all_of(parameters, [&](const Parameter& each) { return has_value(found, each); });
}

}  // namespace rankscope::patterns
