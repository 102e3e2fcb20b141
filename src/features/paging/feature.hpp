// `paging`: page faults by line, region and time, and the job's load on memory and storage.
#pragma once

#include <algorithm>

#include "features/common/feature.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {

Command paging_command();

void add_paging_stream(Decoding& decoding);

inline bool has_paging(const Trace& trace) {
  return std::ranges::count(trace.metrics, resources::usage::minor_faults, &Metric::name) > 0;
}

inline Feature paging_feature() {
  return {.commands = {paging_command},
          .streams = {{StreamDecoder::Stage::after_ending, add_paging_stream}},
          .flags = {{"has_paging", has_paging}}};
}

}  // namespace rankscope
