// The instructions of an x86-64 binary, as far as they steer control and move the stack.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/files.hpp"

namespace rankscope::symbols {

struct Instruction {
  /// Control falls through those up to `branch`.
  enum class Kind : uint8_t { plain, padding, call, branch, jump, computed_jump, jump_to_import, ret, stop };

  Kind kind = Kind::stop;
  uint64_t next = 0;
  uint64_t target = 0;                    ///< of a branch or jump
  std::optional<int64_t> stack_growth{};  ///< none if it depends on data
};

class MachineCode {
 public:
  /// Throws if the file is not x86-64 code.
  explicit MachineCode(const Path& binary);

  /// What is no instruction comes as `stop`.
  Instruction at(uint64_t address) const;
  /// A jump to such an address is a tail call.
  bool begins_function(uint64_t address) const;
  /// The start of the function around the address, or else the address.
  uint64_t function_of(uint64_t address) const;

 private:
  struct Section {
    std::span<const uint8_t> bytes;
    bool holds_stubs = false;
  };
  const std::pair<const uint64_t, Section>* section_of(uint64_t address) const;

  MappedFile file_;
  std::map<uint64_t, Section> sections_;
  std::set<uint64_t> functions_;
};

}  // namespace rankscope::symbols
