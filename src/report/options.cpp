#include "report/options.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope {

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).back()) : std::nullopt;
}

std::optional<Time> Arguments::time(const std::string& name) const {
  return has(name) ? std::optional(parse_time(values_.at(name).back(), "--" + name)) : std::nullopt;
}

std::optional<int64_t> Arguments::integer(const std::string& name, int64_t lowest, int64_t highest) const {
  return has(name) ? std::optional(parse_integer(values_.at(name).back(), "--" + name, lowest, highest))
                   : std::nullopt;
}

std::optional<std::string> Arguments::choice(const std::string& name,
                                             const std::vector<std::string>& choices) const {
  if (!has(name)) return std::nullopt;
  const std::string& typed = values_.at(name).back();
  if (std::ranges::find(choices, lower_case(typed)) == choices.end())
    throw Error("--{}: '{}' is not {}", name, typed, show_list(choices, "or"));
  return lower_case(typed);
}

}  // namespace rankscope
