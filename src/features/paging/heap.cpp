// The heap's peak, by the lines that had allocated it.
#include <map>

#include "features/common/describe.hpp"
#include "features/paging/memory_log.hpp"
#include "features/paging/tables.hpp"

namespace rankscope::paging {
namespace {

using Allocator = std::pair<uint32_t, uint32_t>;  // a line, and the one that called its function

struct HeapShare {
  int64_t bytes = 0, blocks = 0, most = 0;
  std::vector<int> ranks;
};

/// The selected moment at which the rank's blocks were largest together.
std::optional<Time> peak_of(const HeapBlocks& blocks, const Usage& usage) {
  std::vector<std::pair<Time, int64_t>> changes;
  for (size_t row = 0; row < blocks.size(); ++row) {
    changes.emplace_back(blocks.interval(row).begin, blocks[row].bytes);
    changes.emplace_back(blocks.interval(row).end, -static_cast<int64_t>(blocks[row].bytes));
  }
  std::ranges::sort(changes);
  std::optional<Time> peak;
  double total = 0, most = 0;
  for (size_t index = 0; index + 1 < changes.size(); ++index) {
    total += static_cast<double>(changes[index].second);
    if (total <= most ||
        usage.selection->overlap(usage.rank, {changes[index].first, changes[index + 1].first}) == 0)
      continue;
    most = total;
    peak = changes[index].first;
  }
  return peak;
}

}  // namespace

Table heap_table(const Study& study) {
  std::map<Allocator, HeapShare> all;
  for (const Skyline& skyline : study.ranks) {
    const HeapBlocks blocks(study.trace.ranks[skyline.usage.rank]);
    const std::optional<Time> peak = peak_of(blocks, skyline.usage);
    std::map<Allocator, HeapShare> own;
    for (size_t row = 0; peak && row < blocks.size(); ++row) {
      if (blocks.interval(row).begin > *peak || blocks.interval(row).end <= *peak) continue;
      HeapShare& share = own[{blocks[row].line, blocks[row].called_from}];
      share.bytes += static_cast<int64_t>(blocks[row].bytes);
      ++share.blocks;
    }
    for (const auto& [allocator, share] : own) {
      HeapShare& sum = all[allocator];
      sum.bytes += share.bytes;
      sum.blocks += share.blocks;
      sum.most = std::max(sum.most, share.bytes);
      sum.ranks.push_back(skyline.usage.rank);
    }
  }
  std::vector<std::pair<Allocator, HeapShare>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.bytes; });
  Table table{.name = "heap",
              .title = "Large blocks of the heap at each rank's peak, by the line that allocated them",
              .fields = {site_field,
                         {"bytes", Unit::bytes},
                         {"blocks", Unit::count},
                         {"most_on_a_rank_bytes", Unit::bytes, 3},
                         {"ranks", Unit::plain, 2},
                         {"caller", Unit::function, 1},
                         {"called_from", Unit::site, 1}},
              .when_empty = "",
              .rows_in_text = 8};
  for (const auto& [allocator, share] : sorted) {
    const Location& line = study.trace.locations[allocator.first];
    table.rows.push_back({site_cell(line), share.bytes, share.blocks, share.most, share.ranks,
                          caller_cell(line), site_cell(study.trace.locations[allocator.second])});
  }
  return table;
}

}  // namespace rankscope::paging
