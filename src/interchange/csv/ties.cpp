#include "interchange/csv/ties.hpp"

#include <numeric>
#include <tuple>
#include <unordered_map>

namespace rankscope::csv {
namespace {

bool enters(const Mark& mark) { return mark.site.exists(); }

bool nest(std::span<const Mark> marks) {
  std::vector<uint32_t> stack;
  for (const Mark& mark : marks) {
    if (enters(mark))
      stack.push_back(mark.key);
    else if (!stack.empty() && stack.back() == mark.key)
      stack.pop_back();
    else
      return false;
  }
  return stack.empty();
}

/// At one moment calls end, innermost first; then come those that take no time; then calls begin, longest
/// first.
enum class Step : uint8_t { leave, instant, enter };
using Place = std::tuple<Time, Step, int64_t, int64_t>;

/// Pairs marks by name. They are sorted by time, with the ends first.
std::vector<Place> places_of(const std::vector<Mark>& marks) {
  struct Unpaired {
    std::vector<int64_t> begins, ends;
  };
  std::unordered_map<uint32_t, Unpaired> by_name;
  std::vector<Place> places(marks.size());
  for (int64_t at = 0; at < std::ssize(marks); ++at) {
    const Time time = marks[at].time;
    auto& [begins, ends] = by_name[marks[at].key];
    if (enters(marks[at]) && !ends.empty() && marks[ends.back()].time == time) {
      places[at] = {time, Step::instant, at, 0};
      places[ends.back()] = {time, Step::instant, at, 1};
      ends.pop_back();
    } else if (enters(marks[at])) {
      places[at] = {time, Step::enter, INT64_MIN, at};
      begins.push_back(at);
    } else if (begins.empty()) {
      places[at] = {time, Step::leave, INT64_MAX, at};
      ends.push_back(at);
    } else {
      const int64_t begin = begins.back();
      places[begin] = {marks[begin].time, Step::enter, -time, begin};
      places[at] = {time, Step::leave, -marks[begin].time, -begin};
      begins.pop_back();
    }
  }
  return places;
}

std::vector<Mark> nested(std::vector<Mark> marks) {
  if (std::ranges::is_sorted(marks, std::greater(), &Mark::time)) std::ranges::reverse(marks);
  std::ranges::stable_sort(marks, {}, [](const Mark& mark) { return std::pair(mark.time, enters(mark)); });
  const std::vector<Place> places = places_of(marks);
  std::vector<size_t> order(marks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t at) { return places[at]; });
  std::vector<Mark> result;
  result.reserve(marks.size());
  for (const size_t at : order) result.push_back(marks[at]);
  return result;
}

}  // namespace

void order_marks(std::span<Mark> marks) {
  const bool in_order = std::ranges::is_sorted(marks, {}, &Mark::time);
  if (in_order && nest(marks)) return;
  const std::vector<Mark> ordered = nested({marks.begin(), marks.end()});
  if (!in_order || nest(ordered)) std::ranges::copy(ordered, marks.begin());
}

}  // namespace rankscope::csv
