// The probe file: what the user wants measured, and what each record holds. See docs/probes.md.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/probe_plan.hpp"

namespace rankscope::probes {

struct Quantity {
  const char* name;
  const char* unit;  ///< "s", "bytes" or ""
  bool is_level;     ///< unless the user says otherwise
  const char* meaning;
};

/// In the order of `format::ProbeField`.
constexpr std::array<Quantity, 9> quantities = {{
    {"wall_time", "s", false, "Time by the clock"},
    {"cpu_time", "s", false, "Time for which the thread ran"},
    {"minor_faults", "", false, "Page faults of the thread that needed no storage"},
    {"major_faults", "", false, "Page faults of the thread that waited for storage"},
    {"resident", "bytes", true, "Memory of the process that is in RAM"},
    {"bytes_read", "bytes", false, "Bytes that were read"},
    {"bytes_written", "bytes", false, "Bytes that were written"},
    {"context_switches", "", false, "Times that the thread lost or gave up its CPU"},
    {"cpu", "", true, "The number of the CPU"},
}};

/// What every record begins with.
constexpr std::array<std::string_view, 4> record_columns = {"rank", "thread", "hit", "start_s"};

struct ChosenField {
  std::string column;
  std::string name;
  format::ChosenField recorded{};
  bool is_variable = false;

  bool is_all_values() const {
    return !is_variable && recorded.field == format::ProbeField::values && name == "values";
  }
};

struct ChosenVariable {
  std::string written;     ///< with any :end or :change
  std::string expression;  ///< without
  bool at_begin = true, at_end = false;
  std::string place;  ///< FILE:LINE, for errors
};

enum class TargetKind : uint8_t { statement, function, calls, phase, macro };
constexpr std::array<const char*, 5> target_keys = {"statement", "function", "calls", "phase", "macro"};

struct Definition {
  std::string name;
  TargetKind kind = TargetKind::statement;
  std::string target;  ///< as it was written
  std::string file;    ///< with the lines, for `statement` and `calls`
  uint32_t first_line = 0, last_line = 0;
  std::string call;  ///< "" for all
  std::string binary;
  std::vector<int> ranks;  ///< sorted; none for all
  uint32_t every = 1;
  std::vector<ChosenField> fields;  ///< the last are those of the variables
  std::vector<ChosenVariable> variables;
  std::string place;  ///< FILE:LINE of the target's key, for errors

  /// "statement solver.f90:120".
  std::string description() const;

  /// The recorder takes MPI and I/O calls as two probes, which need two names.
  bool takes_all_calls() const { return kind == TargetKind::calls && call.empty(); }
  std::string io_name() const { return name + " (I/O)"; }
};

/// As UTF-8 with plain line ends and spaces, however it was saved.
std::string read_probe_text(const std::string& file);

/// A probe on FILE:LINE, FILE:FIRST-LAST or a function. `place` is for errors.
Definition probe_at(const std::string& target, const std::string& place);

/// Throws at the first mistake. It opens no file, so targets are not looked for yet.
std::vector<Definition> parse_probe_file(const std::string& file, std::string_view text);

}  // namespace rankscope::probes
