// The instructions of an x86-64 binary, as far as they steer control and move the stack.
#pragma once

#include <cstring>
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
  uint64_t target = 0;                    ///< of a branch, jump or call, or where an import's address lies
  std::optional<int64_t> stack_growth{};  ///< none if it depends on data
  uint64_t table = 0;                     ///< an address that it names, if a switch's table could lie there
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
  /// Its start and end by the tables for unwinding, which a stripped binary keeps. Empty if they lack it.
  std::pair<uint64_t, uint64_t> extent_around(uint64_t address) const;
  /// The `target` of each call that is the last instruction of a function, and so does not return.
  std::set<uint64_t> dead_ends() const;
  bool is_code(uint64_t address) const { return section_of(address) != nullptr; }

  /// From the data that cannot be written.
  template <class Value>
  std::optional<Value> datum(uint64_t address) const {
    const std::span<const uint8_t> bytes = constants_from(address);
    if (bytes.size() < sizeof(Value)) return std::nullopt;
    Value value{};
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

 private:
  struct Section {
    std::span<const uint8_t> bytes;
    bool holds_stubs = false;
  };
  const std::pair<const uint64_t, Section>* section_of(uint64_t address) const;
  std::span<const uint8_t> constants_from(uint64_t address) const;
  void read_unwinding_table(uint64_t address);

  MappedFile file_;
  std::map<uint64_t, Section> sections_;
  std::map<uint64_t, std::span<const uint8_t>> constants_;
  std::set<uint64_t> functions_;
  std::vector<std::pair<uint64_t, uint64_t>> extents_;  ///< of functions and their cold parts, in order
};

}  // namespace rankscope::symbols
