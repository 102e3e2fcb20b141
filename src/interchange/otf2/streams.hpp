// Feeds the event files of one rank to a RankReader, with one file open at a time.
#pragma once

#include "base/progress.hpp"
#include "interchange/otf2/rank_reader.hpp"

namespace rankscope::otf2 {

/// A damaged event file gives its events up to the damage, and an entry in `Outcome::damage`.
void read_streams(const Path& anchor, const Definitions& definitions, const Process& process,
                  RankReader& reader, Progress& progress);

}  // namespace rankscope::otf2
