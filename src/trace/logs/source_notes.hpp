// Whether a source file is still the one that a trace's line numbers refer to.
#pragma once

#include "trace/logs/manifest.hpp"
#include "trace/logs/recording.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope::logs {

/// Adds the checksum of each source file that the run's code names, and that is here, to the manifest.
void note_sources(const Path& folder, const Recording& recording, const SymbolTable& symbols);

enum class SourceState : uint8_t {
  same,
  changed,  ///< since the run
  newer,    ///< the same as after the run, but written after the program was built or started
  unknown,
};
inline constexpr std::array source_state_names = {"same", "changed", "newer", "unknown"};

/// `path` is as the trace names it, and `text` is what the file holds now.
SourceState state_of_source(const Manifest& manifest, const Path& path, std::string_view text);

}  // namespace rankscope::logs
