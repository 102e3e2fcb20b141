// Looks addresses up in one binary's DWARF, or failing that its symbol tables.
#pragma once

#include <memory>

#include "trace/symbols/symbol.hpp"

namespace rankscope {

/// A C++ or Fortran name as people write it; any other name as it is.
std::string demangled(const std::string& name);

class DebugInfo {
 public:
  /// Throws if the file is missing, or is not the one that ran.
  explicit DebugInfo(const Binary& binary);
  ~DebugInfo();

  /// Within inlined code it gives the innermost function that is not from a system header.
  Symbol find(uint64_t offset);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
