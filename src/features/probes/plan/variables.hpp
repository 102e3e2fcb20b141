// A probe's variables: how each is read where its hits begin and end, and which there are to choose from.
#pragma once

#include "features/probes/plan/probe_file.hpp"
#include "trace/symbols/code_map.hpp"

namespace rankscope::probes {

/// `spec` has its entries and exits. Throws if a variable is wrong, and warns of each that will be null.
void plan_variables(const Definition& probe, const CodeMap& code, format::ProbeSpec& spec,
                    std::vector<std::string>& warnings);

struct OfferedVariable {
  std::string name, kind, type;
  std::string remark;  ///< why it would be null when a hit begins; "" if it has a value
};

/// Those in scope at the probe's first entry, nearest first.
std::vector<OfferedVariable> variables_in_scope(const Definition& probe, const CodeMap& code,
                                                format::ProbeSpec spec);

}  // namespace rankscope::probes
