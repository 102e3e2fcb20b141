// Makes the folder that a recording goes into. Nothing that is there is lost unless the user asked.
#pragma once

#include "trace/logs/manifest.hpp"

namespace rankscope::launch {

/// Names this start of the launcher, the same on all its ranks.
std::string launch_name();

/// rankscope.trace, or with `numbered` the first free one of that, rankscope-2.trace and so on.
Path default_folder(bool numbered);

/// If `manifest.launch` is set, other ranks may be doing the same at once, and all share one trace.
/// `force` replaces a trace's own files and no others.
void prepare_folder(const Path& folder, const logs::Manifest& manifest, bool force,
                    std::string_view probe_plan);

/// Takes away a trace that holds nothing.
void discard_folder(const Path& folder);

}  // namespace rankscope::launch
