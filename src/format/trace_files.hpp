// Names that `record`, the recorder and the readers agree on.
#pragma once

namespace rankscope::format {

constexpr const char* manifest_name = "trace.json";
constexpr const char* symbols_name = "symbols.json";
constexpr const char* index_name = "index";
constexpr const char* forwarding_name = "mpirun.conf";  ///< there only while `record` runs
constexpr const char* log_extension = ".log";
constexpr const char* ring_extension = ".ring";

// How `record` instructs the recorder.
constexpr const char* trace_variable = "RANKSCOPE_TRACE";
constexpr const char* ring_variable = "RANKSCOPE_RING_DIR";
constexpr const char* clock_variable = "RANKSCOPE_CLOCK";

}  // namespace rankscope::format
