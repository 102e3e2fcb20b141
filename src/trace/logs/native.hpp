// Reads a trace that rankscope recorded.
#pragma once

#include "base/files.hpp"
#include "trace/logs/stream_decoder.hpp"

namespace rankscope {

/// `job` counts from 1 among the MPI jobs in the folder; without it, the one with the most calls. Several
/// processes share the work, and leave the ranks as `link_ranks` does.
Trace read_native(const Path& folder, std::optional<size_t> job, std::span<const StreamDecoder> decoders);

/// The files that the result depends on.
std::vector<Path> native_files(const Path& folder);

}  // namespace rankscope
