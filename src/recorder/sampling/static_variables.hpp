// The static variables of the user's modules, by their symbol tables. Only --faults reads those.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rankscope::recorder {

struct StaticVariable {
  uintptr_t address = 0;
  uint64_t size = 0;
  std::string_view name;
  bool is_in_log = false;
};

/// Those of the module that holds the address, by address. They last for good. None for a runtime library.
std::span<StaticVariable> static_variables_around(uintptr_t address);

}  // namespace rankscope::recorder
