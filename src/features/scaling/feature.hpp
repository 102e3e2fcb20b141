// `scaling`: laws for run time, efficiency, phases and sites, and what they predict at other settings.
#pragma once

#include "features/common/feature.hpp"
#include "features/scaling/measurements/measurements.hpp"

namespace rankscope {

Command scaling_command();

inline Feature scaling_feature() {
  return {.commands = {scaling_command},
          .importers = {{Importer::Sign::keys, extrap_input(), false},
                        {Importer::Sign::keys, extrap_json_input(), false},
                        {Importer::Sign::titles, measurement_table_input(), false}}};
}

}  // namespace rankscope
