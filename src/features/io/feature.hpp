// `io`: what the ranks read and wrote, by file, rank, site and phase, and what that cost.
#pragma once

#include "features/common/feature.hpp"
#include "features/io/findings.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {

Command io_command();

void add_io_stream(Decoding& decoding);
void note_mapped_files(Trace& trace);
void mention_io(const Run& run, Summary summary, std::vector<std::string>& sentences);

inline bool has_posix_io(const Trace& trace) {
  return resources::has_raw_stream(trace, resources::IoCall::content);
}

inline Feature io_feature() {
  return {.commands = {io_command},
          .streams = {{StreamDecoder::Stage::outlasts_ending, add_io_stream, note_mapped_files}},
          .flags = {{"has_io", has_posix_io}},
          .mention = mention_io,
          .faults = [](const Run& run) {
            return io::find_io_faults(run, {run.trace, run.selection}, io::PlainCost::included);
          }};
}

}  // namespace rankscope
