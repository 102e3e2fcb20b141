#include "interchange/table/tally.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rankscope {

void Tally::add(const std::string& kind, std::string_view unit, uint64_t position) {
  constexpr size_t most_kinds = 20;
  if (kinds_.size() == most_kinds && !kinds_.contains(kind)) {
    ++others_;
    return;
  }
  Entry& entry = kinds_[kind];
  if (entry.count++ == 0 && !unit.empty()) entry.first = fmt::format(", from {} {}", unit, position);
}

void Tally::warn(std::string_view lead, std::vector<std::string>& warnings) const {
  std::string list;
  for (const auto& [kind, entry] : kinds_)
    list += fmt::format("{}{} ({}{})", list.empty() ? "" : "; ", kind,
                        show_count(static_cast<int64_t>(entry.count)), entry.first);
  if (others_ > 0) list += fmt::format("; other kinds ({})", show_count(static_cast<int64_t>(others_)));
  if (!list.empty()) warnings.push_back(fmt::format("{}: {}", lead, list));
}

std::string excerpt(std::string_view text, size_t longest) {
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

}  // namespace rankscope
