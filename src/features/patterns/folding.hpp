// Folds a sequence of symbols into nested loops, by finding its tandem repeats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace rankscope::patterns {

/// A symbol or a body, so many times. Loops that were taken as alike give a range of counts.
struct Part {
  uint32_t symbol = 0;  ///< if it has no body
  std::vector<uint32_t> body;
  int64_t fewest = 1, most = 1;

  auto operator<=>(const Part&) const = default;
};

/// Keeps each part once; sequences and bodies hold their numbers.
class Folding {
 public:
  uint32_t leaf(uint32_t symbol, int64_t count) { return number_of({symbol, {}, count, count}); }
  const Part& operator[](uint32_t number) const { return *parts_[number]; }

  /// Shorter periods go first. With `loosely`, loops that differ only in their counts are alike. A period p
  /// costs about n / p comparisons.
  void fold(std::vector<uint32_t>& sequence, bool loosely) {
    constexpr size_t longest_period = 4096;  // a longer body is no outline
    for (size_t period = 1; period <= std::min(sequence.size() / 2, longest_period);)
      period = fold_period(sequence, period, loosely) && period > 1 ? 1 : period + 1;
  }

  /// How many parts there are at all depths.
  size_t size_of(const std::vector<uint32_t>& sequence) const {
    size_t size = sequence.size();
    for (const uint32_t number : sequence) size += size_of((*this)[number].body);
    return size;
  }

 private:
  uint32_t number_of(const Part& part) {
    const auto [entry, is_new] = numbers_.try_emplace(part, parts_.size());
    if (!is_new) return entry->second;
    Part shape{part.symbol, part.body};
    for (uint32_t& inner : shape.body) inner = shapes_[inner];
    shapes_.push_back(shape_numbers_.try_emplace(shape, shape_numbers_.size()).first->second);
    parts_.push_back(&entry->first);
    return entry->second;
  }

  /// In a repeat, `period` parts in a row each equal the one a period later. So it is enough to try every
  /// `period`th part, and to look both ways from one that does.
  bool fold_period(std::vector<uint32_t>& sequence, size_t period, bool loosely) {
    const auto recurs = [&](size_t at) {
      if (at + period >= sequence.size()) return false;
      const uint32_t one = sequence[at];
      const uint32_t other = sequence[at + period];
      return one == other || ((loosely || period == 1) && shapes_[one] == shapes_[other] &&
                              (loosely || (*this)[one].body == (*this)[other].body));
    };
    std::vector<uint32_t> folded;
    size_t copied = 0;
    const auto copy_until = [&](size_t end) {
      folded.insert(folded.end(), sequence.data() + copied, sequence.data() + end);
    };
    for (size_t probe = 0; probe + period < sequence.size(); probe += period) {
      if (probe < copied || !recurs(probe)) continue;
      size_t begin = probe;
      size_t end = probe + 1;
      while (begin > copied && recurs(begin - 1)) --begin;
      while (recurs(end)) ++end;
      const size_t repetitions = (end - begin) / period + 1;
      if (repetitions < 2) continue;
      copy_until(begin);
      folded.push_back(loop_of(&sequence[begin], period, repetitions));
      copied = begin + repetitions * period;
    }
    if (folded.empty()) return false;
    copy_until(sequence.size());
    sequence = std::move(folded);
    return true;
  }

  uint32_t loop_of(const uint32_t* first, size_t period, size_t repetitions) {
    Part loop{
        0, {first, first + period}, static_cast<int64_t>(repetitions), static_cast<int64_t>(repetitions)};
    for (size_t at = period; at < period * repetitions; ++at)
      loop.body[at % period] = either(loop.body[at % period], first[at]);
    if (period > 1) return number_of(loop);
    Part longer = (*this)[loop.body.front()];
    longer.fewest = longer.most = 0;
    for (size_t repetition = 0; repetition < repetitions; ++repetition) {
      longer.fewest += (*this)[first[repetition]].fewest;
      longer.most += (*this)[first[repetition]].most;
    }
    return number_of(longer);
  }

  /// A part that stands for both of two with one shape.
  uint32_t either(uint32_t one, uint32_t other) {
    if (one == other) return one;
    Part both = (*this)[one];
    const Part& second = (*this)[other];
    both.fewest = std::min(both.fewest, second.fewest);
    both.most = std::max(both.most, second.most);
    for (size_t at = 0; at < both.body.size(); ++at) both.body[at] = either(both.body[at], second.body[at]);
    return number_of(both);
  }

  std::map<Part, uint32_t> numbers_;
  std::vector<const Part*> parts_;
  std::map<Part, uint32_t> shape_numbers_;
  std::vector<uint32_t> shapes_;  ///< of each part: the same for those that differ only in counts
};

}  // namespace rankscope::patterns
