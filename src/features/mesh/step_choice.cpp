#include "features/mesh/step_choice.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rankscope::mesh {

StepChoice::StepChoice(const Arguments& arguments) {
  const std::optional<std::string> list = arguments.text("steps");
  if (!list) {
    ranges_ = {{INT64_MIN, INT64_MAX}};
    return;
  }
  for (const std::string_view range : split(*list, ',')) {
    const size_t dash = range.find('-');
    const int64_t first = parse_integer(range.substr(0, dash), "--steps", 0, INT64_MAX);
    ranges_.emplace_back(first, dash == range.npos
                                    ? first
                                    : parse_integer(range.substr(dash + 1), "--steps", first, INT64_MAX));
  }
}

bool StepChoice::holds(int64_t number) const {
  return std::ranges::any_of(ranges_,
                             [&](auto range) { return range.first <= number && number <= range.second; });
}

bool StepChoice::ends_before(int64_t number) const {
  return std::ranges::all_of(ranges_, [&](auto range) { return range.second < number; });
}

}  // namespace rankscope::mesh
