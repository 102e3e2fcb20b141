// The choices that running a pattern has met so far. They count through their values like an odometer.
#pragma once

#include "features/patterns/language/syntax.hpp"

namespace rankscope::patterns {

/// `first`, `first + step`, ... `last`.
struct Progression {
  int64_t first = 0, last = 0, step = 1;
};

struct Choice {
  enum class Kind : uint8_t { param, alternative, extent, periodic };

  uint64_t key = 0;
  Kind kind{};
  const Definition* definition = nullptr;  ///< null for a fixed one that has not been met again
  const Statement* statement = nullptr;
  int axis = 0;  ///< of an extent; for `periodic`, the number of axes
  int64_t value = 0;
  size_t begin = 0, current = 0, end = 0;  ///< its progressions; none if it is fixed
};

/// Once its vectors have grown, nothing here allocates but `variant`.
class Choices {
 public:
  explicit Choices(const Variant& fixed = {}) {
    for (const auto& [key, value] : fixed.choices) choices_.push_back({.key = key, .value = value});
  }

  Choice* find(uint64_t key) {
    for (Choice& choice : choices_)
      if (choice.key == key) return &choice;
    return nullptr;
  }
  size_t size() const { return choices_.size(); }

  /// Adds values for the next `open`.
  void offer(Progression values) { offered_.push_back(values); }
  /// Takes the first value that was offered; null if there is none.
  const Choice* open(Choice choice) {
    choice.begin = choice.current = choices_.empty() ? 0 : choices_.back().end;
    choice.end = offered_.size();
    if (choice.begin == choice.end) return nullptr;
    choice.value = offered_[choice.begin].first;
    return &choices_.emplace_back(choice);
  }
  /// Goes to the next combination, and forgets the choices after the one that changed. False after the last.
  bool advance();

  Variant variant() const;

 private:
  std::vector<Choice> choices_;
  std::vector<Progression> offered_;
};

/// Whether one of `found` has that name and value, however it is spelled.
bool has_value(const std::vector<Parameter>& found, const Parameter& wanted);

/// Nothing unless it is a positive number.
std::optional<int> parse_count(std::string_view text);
/// The extents in "4x4x2"; none if it is no shape.
std::vector<int> parse_shape(std::string_view text);

}  // namespace rankscope::patterns
