#include "engine/loops/repetition.hpp"

namespace rankscope {
namespace {

/// For each place, for how long the text from there on agrees with its own beginning.
template <class Text>
std::vector<uint32_t> agreements(const Text& text) {
  const size_t size = std::ranges::size(text);
  std::vector<uint32_t> lengths(size);
  for (size_t at = 1, from = 0, to = 0; at < size; ++at) {
    size_t length = at < to ? std::min<size_t>(to - at, lengths[at - from]) : 0;
    while (at + length < size && text[length] == text[at + length]) ++length;
    lengths[at] = length;
    if (at + length > to) std::tie(from, to) = std::pair(at, at + length);
  }
  return lengths;
}

/// The periods with which the text begins twice over, without multiples of shorter ones that reach as far.
/// There are only logarithmically many.
template <class Text>
void add_periods(const Text& text, std::vector<size_t>& periods) {
  const std::vector<uint32_t> lengths = agreements(text);
  for (size_t period = 1, reach = 0; period < lengths.size(); ++period) {
    if (lengths[period] < period || period + lengths[period] <= reach) continue;
    periods.push_back(period);
    reach = period + lengths[period];
  }
}

}  // namespace

uint64_t signature_of(const Rank& rank, CallId call) {
  const OpSpan ops = rank.ops_posted_by(call);
  return uint64_t{rank.calls[call].site} << 32 |
         static_cast<uint32_t>(ops.empty() ? 0 : rank.envelope(ops.front()).bytes);
}

std::optional<Repetition> find_repetition(const Rank& rank, std::span<const CallId> calls) {
  constexpr size_t fewest = 4;
  std::vector<uint64_t> text;
  text.reserve(calls.size());
  for (const CallId call : calls) text.push_back(signature_of(rank, call));
  // Such a stretch holds the middle call, and has two whole trips on one side of it.
  const size_t middle = text.size() / 2;
  std::vector<size_t> periods;
  add_periods(std::span(text).subspan(middle), periods);
  add_periods(std::ranges::subrange(text.rend() - static_cast<ptrdiff_t>(middle), text.rend()), periods);
  std::ranges::sort(periods);
  for (const size_t period : periods) {
    const bool lies_ahead = middle + 2 * period <= text.size() &&
                            std::equal(&text[middle], &text[middle + period], &text[middle + period]);
    size_t first = lies_ahead ? middle : middle - 2 * period;
    while (first > 0 && text[first - 1] == text[first - 1 + period]) --first;
    size_t end = first + period;
    while (end < text.size() && text[end] == text[end - period]) ++end;
    const size_t count = (end - first) / period;
    if (count >= fewest && 2 * count * period > text.size()) return Repetition{first, period, count};
  }
  return std::nullopt;
}

}  // namespace rankscope
