// Other tools' traces: their readers, and `export`, which writes the selected part of a trace.
#pragma once

#include "features/common/feature.hpp"
#include "interchange/chrome/chrome.hpp"
#include "interchange/csv/csv.hpp"
#include "interchange/nsight/nsight.hpp"
#include "interchange/otf2/otf2.hpp"
#include "interchange/paraver/paraver.hpp"
#include "interchange/rocprof/rocprof.hpp"
#include "interchange/saved/saved.hpp"
#include "interchange/simgrid/simgrid.hpp"

namespace rankscope {

/// Unlike an analysis it writes files, at a path that the caller chooses.
Command export_command();

inline Feature export_feature() {
  return {.commands = {export_command},
          .importers = {{Importer::Sign::signature, saved_input()},
                        {Importer::Sign::signature, otf2_input()},
                        {Importer::Sign::signature, paraver_input()},
                        {Importer::Sign::signature, nsight_input()},
                        {Importer::Sign::signature, rocprof_input()},
                        {Importer::Sign::keys, chrome_input()},
                        {Importer::Sign::titles, csv_input()}},
          .exporters = {chrome_output(), otf2_output(), simgrid_output()}};
}

}  // namespace rankscope
