#include "interchange/common/unseen_time.hpp"

#include "base/text.hpp"

namespace rankscope {

std::string describe_unseen_time(const Trace& trace, int rank) {
  std::string lines;
  for (const Unseen& unseen : trace.unseen)
    if (unseen.hides_time && std::ranges::binary_search(unseen.ranks, rank))
      lines += unseen.kind + ' ' + unseen.detail + '\n';
  return lines;
}

void restore_unseen_time(Trace& trace, int rank, std::string_view lines) {
  for (const std::string_view line : split(lines, '\n')) {
    const size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    const std::string kind = valid_utf8(line.substr(0, space));
    if (!trace.lacks(kind)) {
      trace.unseen.push_back({kind, {}, valid_utf8(line.substr(space + 1)), true, true});
      trace.warnings.push_back(trace.unseen.back().detail);
    }
    std::vector<int>& ranks = std::ranges::find(trace.unseen, kind, &Unseen::kind)->ranks;
    if (ranks.empty() || ranks.back() < rank) ranks.push_back(rank);
  }
}

}  // namespace rankscope
