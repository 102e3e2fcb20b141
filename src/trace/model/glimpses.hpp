// Where a rank's main thread was seen asleep or in a page fault. They give places, and no amounts.
#pragma once

#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

struct Glimpse {
  static constexpr uint16_t content = first_derived_content + 20;

  enum class Kind : uint32_t { asleep, faulting };

  FrameId frame;
  Kind kind{};
};

using Glimpses = TimedRows<Glimpse>;

}  // namespace rankscope::resources
