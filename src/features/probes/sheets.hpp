// The probes of a trace as the user defined them: with their columns, and only the selected records.
#pragma once

#include "features/common/command.hpp"
#include "features/probes/hits.hpp"

namespace rankscope::probes {

struct SheetColumn {
  Field field;
  bool adds_up = false;   ///< a change, or a number of the program's
  bool is_label = false;  ///< a CPU's number, of which a mean says nothing
};

struct Sheet {
  std::string name;
  std::string target;
  std::vector<int> ranks;  ///< none for all
  uint64_t every = 1;
  std::vector<SheetColumn> columns;
  std::vector<resources::ProbeRecord> records;  ///< by rank, thread and time; a value for each of `columns`
  std::vector<resources::ProbeTally> tallies;   ///< of the selected ranks, over the whole run
};

/// A record is selected if it begins in the selection.
std::vector<Sheet> read_sheets(const Run& run, std::vector<std::string>& warnings);

/// The probe file of the run; "" if it had none.
std::string stored_probe_file(const Trace& trace);

}  // namespace rankscope::probes
