#include "features/patterns/language/choices.hpp"

#include <charconv>

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

std::string show_value(const Choice& choice) {
  for (const Interval& item : choice.statement->values)
    for (const Expression& end : item)
      if (!end.spelling.empty() && end.value == choice.value) return end.spelling;
  const auto text = choice.definition->texts.find(choice.value);
  return text == choice.definition->texts.end() ? std::to_string(choice.value) : text->second;
}

std::string show_periodic(int64_t mask, int axes) {
  std::string text = (mask & 1) ? "yes" : "no";
  if (mask == 0 || mask == (1 << axes) - 1) return text;
  for (int bit = 1; bit < axes; ++bit) text.insert(0, (mask >> bit & 1) ? "yes," : "no,");
  return text;
}

}  // namespace

bool Choices::advance() {
  while (!choices_.empty() && choices_.back().begin != choices_.back().end) {
    Choice& choice = choices_.back();
    if (choice.value != offered_[choice.current].last) {
      choice.value += offered_[choice.current].step;
      return true;
    }
    if (++choice.current != choice.end) {
      choice.value = offered_[choice.current].first;
      return true;
    }
    offered_.resize(choice.begin);
    choices_.pop_back();
  }
  return false;
}

Variant Choices::variant() const {
  Variant variant;
  std::vector<Parameter>& parameters = variant.parameters;
  for (const Choice& choice : choices_) {
    variant.choices.emplace_back(choice.key, choice.value);
    if (!choice.definition) continue;
    if (choice.kind == Choice::Kind::param)
      parameters.push_back({choice.statement->name, show_value(choice)});
    if (choice.kind == Choice::Kind::extent && choice.axis == 0) parameters.push_back({"shape", ""});
    if (choice.kind == Choice::Kind::extent && !parameters.empty())
      parameters.back().value += (choice.axis == 0 ? "" : "x") + std::to_string(choice.value);
    if (choice.kind == Choice::Kind::periodic)
      parameters.push_back({"periodic", show_periodic(choice.value, choice.axis)});
  }
  return variant;
}

std::optional<int> parse_count(std::string_view text) {
  int count = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), count);
  return read.ptr == text.data() + text.size() && count > 0 ? std::optional(count) : std::nullopt;
}

std::vector<int> parse_shape(std::string_view text) {
  std::vector<int> extents;
  for (const std::string lower = lower_case(text); const std::string_view piece : split(lower, 'x'))
    if (extents.emplace_back(parse_count(piece).value_or(0)) < 2) return {};
  return extents;
}

}  // namespace rankscope::patterns
