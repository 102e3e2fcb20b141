// Row numbers that do not mix: an Id reads as a number, but only an explicit step makes one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rankscope {

template <class Tag>
class Id {
 public:
  /// No row.
  constexpr Id() = default;
  constexpr explicit Id(size_t row) : row_(static_cast<uint32_t>(row)) {}

  constexpr operator uint32_t() const { return row_; }
  constexpr bool exists() const { return row_ != none; }

  constexpr Id& operator++() {
    ++row_;
    return *this;
  }

  static constexpr uint32_t none = UINT32_MAX;

 private:
  uint32_t row_ = none;
};

}  // namespace rankscope
