// The plan of probes that `record` leaves in the trace's folder for the recorder. It is `probe_plan_magic`
// and then one text for each probe. The recorder copies that text into its log, as the probe's definition.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "format/variable_program.hpp"
#include "format/varint.hpp"

namespace rankscope::format {

constexpr const char* probe_plan_name = "probes.plan";
constexpr std::string_view probe_plan_magic = "RSPROBE1";

/// The processor's debug registers, which the function and statement probes of one rank share.
constexpr size_t most_breakpoints = 4;
constexpr size_t most_planned_probes = 256;
constexpr size_t most_probe_bytes = 60'000;  ///< of `encode(ProbeSpec)`
constexpr size_t longest_probe_text = 255;   ///< of names and text values
constexpr size_t most_probe_values = 32;     ///< of the program's, in one record

enum class ProbeKind : uint8_t { function, statement, mpi_calls, io_calls, phase, macro };
inline constexpr std::array probe_kind_names = {"function", "statement", "mpi", "io", "phase", "macro"};

/// All are the thread's own, but `resident`. `values` are a macro's, or variables.
enum class ProbeField : uint8_t {
  wall_time,
  cpu_time,
  minor_faults,
  major_faults,
  resident,
  bytes_read,
  bytes_written,
  context_switches,
  cpu,
  values
};
inline constexpr std::array probe_field_names = {
    "wall_time",  "cpu_time",      "minor_faults",     "major_faults", "resident",
    "bytes_read", "bytes_written", "context_switches", "cpu",          "values"};

/// A level is read when the hit ends. The change of `values` is that of each number given at both ends.
enum class ProbeMode : uint8_t { level, change };

struct ChosenField {
  ProbeField field;
  ProbeMode mode;
  bool operator==(const ChosenField&) const = default;
};

/// For a macro that no plan names.
constexpr std::array<ChosenField, 2> usual_macro_fields = {
    {{ProbeField::wall_time, ProbeMode::change}, {ProbeField::values, ProbeMode::level}}};

/// Offsets are addresses as in the module's ELF file.
struct CodeRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Where control leaves a statement.
struct StatementExit {
  static constexpr uint64_t any_growth = uint64_t{1} << 40;

  uint64_t offset = 0;
  uint64_t stack_growth = 0;  ///< since the entry; a deeper stack means a recursive call's exit
  bool is_tail_call = false;  ///< the statement then ends when its function returns
};

/// One variable, at one place and moment.
struct VariableReading {
  std::string name;
  VariableMoment moment = VariableMoment::begin;
  uint64_t offset = 0;  ///< of the entry or exit at which it holds; 0 for all
  VariableType type = VariableType::signed_integer;
  std::vector<std::pair<VariableStep, uint64_t>> steps;  ///< none if it is optimised away
};

struct ProbeSpec {
  std::string name{};
  ProbeKind kind = ProbeKind::macro;
  std::string target{};  ///< for people, such as "solver.f90:88"
  /// The name of the phase or macro. For calls, the only function that counts, or "" for all.
  std::string match{};
  std::vector<int> ranks{};  ///< none for all
  uint64_t every = 1;        ///< keeps hits 1, 1 + every, ... of each thread
  std::vector<ChosenField> fields{};

  std::string module_path{};  ///< canonical; used if there is no build id
  std::string build_id{};     ///< raw bytes, not hexadecimal
  /// Of a function: the first instruction of each copy that is not inlined. Of a statement: where it begins.
  std::vector<uint64_t> entries{};
  /// Of a statement, with what is inlined into it. Of calls: these hold the call instruction's last byte;
  /// none for calls from anywhere.
  std::vector<CodeRange> ranges{};
  std::vector<StatementExit> exits{};  ///< `symbols::follow_statement` finds them, and prunes `entries`
  std::vector<VariableReading> variables{};
  /// Those entries of a function that lie after its prologue, so that its return address is above the frame
  /// pointer.
  std::vector<uint64_t> framed_entries{};
};

/// A register moves from an entry to an exit while its thread is inside. On each rank, the sum over all
/// probes may not pass `most_breakpoints`.
inline size_t breakpoints_needed(const ProbeSpec& probe) {
  const bool has_any = probe.kind == ProbeKind::function || probe.kind == ProbeKind::statement;
  return has_any ? std::max(probe.entries.size(), probe.exits.size()) : 0;
}

inline void append_number(std::string& out, uint64_t value) {
  std::array<uint8_t, max_varint_size> bytes{};
  out.append(bytes.data(), put(bytes.data(), value));
}

inline void append_text(std::string& out, std::string_view text) {
  append_number(out, text.size());
  out += text;
}

inline std::string encode(const ProbeSpec& probe) {
  std::string out;
  const auto list = [&](const auto& items, auto numbers_of) {
    std::string bytes;
    for (const auto& item : items)
      for (const uint64_t number : numbers_of(item)) append_number(bytes, number);
    append_text(out, bytes);
  };
  const auto itself = [](uint64_t number) { return std::array{number}; };
  append_number(out, static_cast<uint64_t>(probe.kind));
  append_number(out, probe.every);
  for (const auto* text : {&probe.name, &probe.target, &probe.match, &probe.module_path, &probe.build_id})
    append_text(out, *text);
  list(probe.ranks, itself);
  list(probe.fields, [](ChosenField chosen) {
    return std::array{static_cast<uint64_t>(chosen.field), static_cast<uint64_t>(chosen.mode)};
  });
  list(probe.entries, itself);
  list(probe.ranges, [](CodeRange range) { return std::array{range.begin, range.end}; });
  list(probe.exits, [](StatementExit exit) {
    return std::array{exit.offset, exit.stack_growth, static_cast<uint64_t>(exit.is_tail_call)};
  });
  std::string variables;
  for (const VariableReading& reading : probe.variables) {
    append_text(variables, reading.name + '\0');
    for (const uint64_t number :
         {static_cast<uint64_t>(reading.moment), reading.offset, static_cast<uint64_t>(reading.type)})
      append_number(variables, number);
    std::string steps;
    for (const auto& [step, number] : reading.steps) {
      append_number(steps, static_cast<uint64_t>(step));
      append_number(steps, number);
    }
    append_text(variables, steps);
  }
  append_text(out, variables);
  list(probe.framed_entries, itself);
  return out;
}

/// The content of the file `probe_plan_name`.
inline std::string encode_plan(const std::vector<ProbeSpec>& probes) {
  std::string out(probe_plan_magic);
  for (const ProbeSpec& probe : probes) append_text(out, encode(probe));
  return out;
}

/// An encoded `ProbeSpec`, read with no allocation. Each list is a row of numbers.
struct ProbeView {
  ProbeKind kind = ProbeKind::macro;
  uint64_t every = 1;
  std::string_view name, target, match, module_path, build_id;
  std::span<const uint8_t> ranks, fields, entries, ranges, exits, variables, framed_entries;

  /// False if it is damaged, or of an unknown kind.
  bool read(std::span<const uint8_t> bytes) {
    ByteReader in(bytes);
    const uint64_t kind_number = in.number();
    kind = static_cast<ProbeKind>(kind_number);
    every = in.number();
    for (auto* text : {&name, &target, &match, &module_path, &build_id}) *text = in.text();
    for (auto* list : {&ranks, &fields, &entries, &ranges, &exits}) *list = in.bytes(in.number());
    for (auto* list : {&variables, &framed_entries})
      if (!in.at_end()) *list = in.bytes(in.number());
    return !in.failed() && kind_number < probe_kind_names.size() && every > 0;
  }
};

}  // namespace rankscope::format
