#include "features/mesh/history/complaints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace rankscope::mesh {

void Complaints::add(const std::string& kind, std::string sentence, uint64_t times) {
  constexpr size_t most_kinds = 40;
  constexpr uint64_t most_times = INT64_MAX;
  times = std::min(times, most_times);
  if (const auto known = std::ranges::find(complaints_, kind, &Complaint::kind); known != complaints_.end())
    known->times = std::min(known->times + times, most_times);
  else if (complaints_.size() < most_kinds)
    complaints_.push_back({kind, std::move(sentence), times});
}

std::vector<std::string> Complaints::sentences() const {
  std::vector<std::string> sentences;
  sentences.reserve(complaints_.size());
  for (const auto& [kind, sentence, times] : complaints_)
    sentences.push_back(times > 1 ? fmt::format("{} (and {} more like it)", sentence,
                                                show_count(static_cast<int64_t>(times - 1)))
                                  : sentence);
  return sentences;
}

}  // namespace rankscope::mesh
