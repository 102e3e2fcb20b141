// Looks addresses up in one binary's DWARF, or failing that its symbol tables.
#pragma once

#include <memory>

#include "trace/symbols/symbol.hpp"

namespace rankscope {

class DebugInfo {
 public:
  /// Throws if the file is missing, or is not the one that ran.
  explicit DebugInfo(const Binary& binary);
  ~DebugInfo();

  /// Within inlined code it gives the innermost function that is not from a system header.
  Symbol find(uint64_t offset);

  /// What was lacking for the addresses so far.
  DebugGap gap() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
