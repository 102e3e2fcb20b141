// Finds the folder that a recording goes into. Another run's trace is never touched, unless that run is over
// and the user asked.
#pragma once

#include "trace/logs/manifest.hpp"

namespace rankscope::launch {

struct Claim {
  Path folder;
  bool is_own = false;   ///< false if another rank of the same launch made it
  std::string obstacle;  ///< why it is not the folder that was wanted; only if `is_own`
};

/// `wanted`, or else the first free one of NAME-2.trace, NAME-3.trace and so on. If `manifest.launch` is set,
/// other ranks may be doing the same at once, and all get one folder. `force` replaces a trace's own files
/// and no others. Throws if nothing can be written.
Claim claim_folder(const Path& wanted, const logs::Manifest& manifest, bool force,
                   std::string_view probe_plan);

/// Says that the run is over.
void release_folder(const Path& folder);

/// Says that the run goes on after this process, for as long as nobody here can know.
void leave_folder_to_job(const Path& folder);

/// Takes away a trace that holds nothing.
void discard_folder(const Path& folder);

}  // namespace rankscope::launch
