// The calls that pass a filter, a page at a time and in any order.
#include "engine/by_rank.hpp"
#include "features/common/route.hpp"
#include "features/timeline/feature.hpp"

namespace rankscope::server {
namespace {

/// The first few in order, of all that are added.
struct Matches {
  using Match = std::tuple<int64_t, Time, int, uint32_t>;  // what it is sorted by; entry, rank and call

  size_t wanted = 0;
  uint64_t total = 0;
  std::vector<Match> heap;

  void keep(const Match& match) {
    if (heap.size() == wanted && match >= heap.front()) return;
    heap.push_back(match);
    std::ranges::push_heap(heap);
    if (heap.size() <= wanted) return;
    std::ranges::pop_heap(heap);
    heap.pop_back();
  }
};

}  // namespace

std::string answer_search(const Query& query) {
  const Trace& trace = query.trace();
  const Selection selection = query.selection();
  const auto chosen = query.open().scene.chosen(query.filter());
  const auto offset = static_cast<size_t>(query.arguments.integer("offset", 0, INT32_MAX).value_or(0));
  const size_t wanted = offset + query.count("limit", 200, 5000);
  const auto sort = query.arguments.choice("sort", {"start", "duration", "rank"});
  const bool by_duration = sort == "duration", by_rank = sort == "rank";
  const int64_t sign = query.arguments.text("descending") == "1" ? -1 : 1;
  const auto search = [&](int number, const Rank& rank) {
    Matches found{wanted};
    chosen->for_each(number, rank.calls.span(0, rank.calls.size()), [&](const Call& call) {
      if (!selection.touches(number, call) || trace.construct_of(call) == Construct::idle) return true;
      const int64_t key = by_duration ? call.leave - call.enter : by_rank ? number : call.enter;
      ++found.total;
      found.keep({sign * key, call.enter, number, call.id});
      return true;
    });
    return found;
  };
  Matches all{wanted};
  for (const Matches& part : map_ranks(trace, selection, search)) {
    all.total += part.total;
    for (const Matches::Match& match : part.heap) all.keep(match);
  }
  std::ranges::sort_heap(all.heap);
  Columns calls({"rank", "thread", "site", "start_s", "end_s"});
  for (const auto& [key, enter, number, id] :
       std::span(all.heap).subspan(std::min(offset, all.heap.size()))) {
    const Rank& rank = trace.ranks[number];
    calls.add({number, rank.thread_of(CallId(id)), uint32_t{rank.calls[id].site}, seconds(enter),
               seconds(rank.calls[id].leave)});
  }
  return Object().add("total", all.total).add_object("calls", calls.object()).text();
}

}  // namespace rankscope::server
