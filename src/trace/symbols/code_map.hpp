// The other way from debug_info.hpp: a binary's functions and source lines, with the addresses of their code.
// Reading it costs time in proportion to the binary's debug information.
#pragma once

#include <set>

#include "base/files.hpp"
#include "trace/symbols/symbol.hpp"

namespace rankscope {

/// Addresses are as in the ELF file.
struct CodeRange {
  uint64_t begin = 0, end = 0;
};

/// One copy of a function's code.
struct CodeFunction {
  std::string name;    ///< as people write it, with its namespace or module
  std::string symbol;  ///< as the linker knows it
  uint32_t file = 0;   ///< of `CodeMap::files`
  uint32_t line = 0;
  uint64_t entry = 0;
  std::vector<CodeRange> ranges;
  bool is_inlined = false;
  uint32_t call_file = 0, call_line = 0;  ///< where it was inlined
  bool ignores_case = false;              ///< Fortran

  bool holds(uint64_t address) const;
};

/// A row of the line table. Its code reaches to the next row.
struct CodeLine {
  uint64_t address = 0;
  uint32_t file = 0;
  uint32_t line = 0;  ///< 0 where a stretch of code ends
  uint32_t column = 0, discriminator = 0;
  bool is_statement = false;
  bool has_exact_marks = false;  ///< optimised by a compiler that marks where each statement begins
};

struct CodeMap {
  Binary binary;
  std::vector<std::string> files;  ///< whole paths; the first is "", for unknown
  std::vector<CodeFunction> functions;
  std::vector<CodeLine> lines;  ///< by address

  /// For each of `files`, the lines at which a statement begins. System headers have none.
  std::vector<std::set<uint32_t>> statement_lines() const;
};

/// Throws if the file is missing or is not ELF.
CodeMap read_code_map(const Path& binary);

/// Throws if the file is missing, or is not the one that ran.
CodeMap read_code_map(const Binary& binary);

}  // namespace rankscope
