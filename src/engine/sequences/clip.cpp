// The transform `clip`: a window of time, or of each entity's visits.
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

/// Keeps the visits from `first` up to but not including `last`.
void keep_visit_range(Sequence& sequence, size_t first, size_t last) {
  Column<Visit>& visits = sequence.visits;
  last = std::min(last, visits.size());
  while (first < last && !visits[first].state.exists()) ++first;
  first = std::min(first, last);
  if (last < visits.size()) sequence.end = visits[last].begin;
  if (first > 0) std::copy(visits.begin() + first, visits.begin() + last, visits.begin());
  visits.resize(last - first);
}

void keep_time_range(Sequence& sequence, Time from, Time to) {
  Column<Visit>& visits = sequence.visits;
  const auto first_from = [&](Time time) -> size_t {
    return std::ranges::lower_bound(visits, time, {}, &Visit::begin) - visits.begin();
  };
  size_t first = first_from(from);
  if (first > 0 && visits[first - 1].begin + sequence.holding(first - 1) > from) visits[--first].begin = from;
  keep_visit_range(sequence, first, first_from(to));
  sequence.end = std::min(sequence.end, to);
}

Time moment_meant(const Transform& transform, const std::string& text, const Sequences& sequences,
                  Notes& notes) {
  const auto [begin, end] = time_covered(sequences);
  if (text.ends_with('%'))
    return begin + std::llround(parse_percentage(text, transform.place) * static_cast<double>(end - begin));
  if (text != "warmup") return parse_time(text, transform.place);
  const std::optional<Time> settled = suggest_warm_up(sequences);
  if (!settled) notes.emplace_back("Found no warm-up to clip.");
  return settled.value_or(begin);
}

}  // namespace

void clip_sequences(const Transform& transform, Sequences& sequences, Notes& notes) {
  const auto [begin, end] = time_covered(sequences);
  std::string window, extent;
  if (const auto events = argument_of(transform, "events")) {
    const auto [first, last] = parse_event_range(*events, transform.place);
    size_t longest = 0;
    for (Sequence& sequence : sequences.entities) {
      longest = std::max(longest, sequence.visits.size());
      keep_visit_range(sequence, first - 1, last);
    }
    window = "events " + *events;
    extent = "the longest sequence has " + show_count(static_cast<int64_t>(longest), "event");
  } else {
    const auto from_text = argument_of(transform, "from"), to_text = argument_of(transform, "to");
    const Time from = from_text ? moment_meant(transform, *from_text, sequences, notes) : begin;
    const Time to = to_text ? moment_meant(transform, *to_text, sequences, notes) : INT64_MAX;
    window = fmt::format("the time from {} to {}", show_seconds(seconds(from)),
                         to_text ? show_seconds(seconds(to)) : "the end");
    extent = fmt::format("the states last from {} to {}", show_seconds(seconds(begin)),
                         show_seconds(seconds(end)));
    if (to <= from) throw Error("{}: {} is empty; {}", transform.place, window, extent);
    for (Sequence& sequence : sequences.entities) keep_time_range(sequence, from, to);
  }
  std::erase_if(sequences.entities, [](const Sequence& sequence) { return sequence.visits.empty(); });
  if (sequences.entities.empty()) throw Error("{}: nothing lies in {}; {}", transform.place, window, extent);
  notes.push_back(fmt::format("Clipped to {}.", window));
}

}  // namespace rankscope::sequences
