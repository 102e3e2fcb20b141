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
  if (mask == 0) return "no";
  if (mask == (1 << axes) - 1) return "yes";
  std::string text;
  for (int bit = axes - 1; bit >= 0; --bit) text += (mask >> bit & 1) ? "yes," : "no,";
  text.pop_back();
  return text;
}

}  // namespace

Choices::Choices(const Variant& fixed) {
  for (const auto& [key, value] : fixed.choices) choices_.push_back({.key = key, .value = value});
}

const Choice* Choices::open(Choice choice) {
  choice.begin = choice.current = choices_.empty() ? 0 : choices_.back().end;
  choice.end = offered_.size();
  if (choice.begin == choice.end) return nullptr;
  choice.value = offered_[choice.begin].first;
  return &choices_.emplace_back(choice);
}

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
    switch (choice.kind) {
      case Choice::Kind::param:
        parameters.push_back({choice.statement->name, show_value(choice)});
        break;
      case Choice::Kind::first_extent:
        parameters.push_back({"shape", std::to_string(choice.value)});
        break;
      case Choice::Kind::extent:
        if (!parameters.empty()) parameters.back().value += "x" + std::to_string(choice.value);
        break;
      case Choice::Kind::periodic:
        parameters.push_back({"periodic", show_periodic(choice.value, choice.axes)});
        break;
      case Choice::Kind::alternative:
        break;
    }
  }
  return variant;
}

std::vector<int> parse_shape(std::string_view text) {
  std::vector<int> extents;
  const std::string lower = lower_case(text);
  for (const std::string_view piece : split(lower, 'x')) {
    int& extent = extents.emplace_back();
    const auto read = std::from_chars(piece.data(), piece.data() + piece.size(), extent);
    if (read.ec != std::errc() || read.ptr != piece.data() + piece.size() || extent < 2) return {};
  }
  return extents;
}

}  // namespace rankscope::patterns
