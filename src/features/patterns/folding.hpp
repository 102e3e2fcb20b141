// Folds a sequence of symbols into nested loops, by finding its tandem repeats.
#pragma once

#include <cstddef>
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
  void fold(std::vector<uint32_t>& sequence, bool loosely);

  /// How many parts there are at all depths.
  size_t size_of(const std::vector<uint32_t>& sequence) const;

 private:
  uint32_t number_of(const Part& part);
  bool fold_period(std::vector<uint32_t>& sequence, size_t period, bool loosely);
  uint32_t loop_of(const uint32_t* first, size_t period, size_t repetitions);
  uint32_t either(uint32_t one, uint32_t other);

  std::map<Part, uint32_t> numbers_;
  std::vector<const Part*> parts_;
  std::map<Part, uint32_t> shape_numbers_;
  std::vector<uint32_t> shapes_;  ///< of each part: the same for those that differ only in counts
};

}  // namespace rankscope::patterns
