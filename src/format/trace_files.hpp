// Names that `record`, the recorder and the readers agree on.
#pragma once

namespace rankscope::format {

constexpr const char* usual_trace_name = "rankscope.trace";
constexpr const char* manifest_name = "trace.json";
constexpr const char* symbols_name = "symbols.json";
constexpr const char* index_name = "index";
constexpr const char* claim_name = ".recording";  ///< there until the run is over
constexpr const char* log_extension = ".log";
constexpr const char* node_log_infix =
    "-node-";  ///< between the host and 16 digits, in a log that a node shares
/// Under a limit on its size, the log NAME.log goes on in NAME.0.recent, NAME.1.recent and so on, in turn.
constexpr const char* recent_extension = ".recent";
constexpr unsigned recent_files = 3;
constexpr const char* ring_extension = ".ring";
constexpr const char* usual_ring_folder = "/dev/shm";    ///< if the trace is on a network
constexpr const char* ring_keeper_name = "ring-keeper";  ///< the program, beside the recorder

// How `record` instructs the recorder.
constexpr const char* trace_variable = "RANKSCOPE_TRACE";
constexpr const char* ring_variable = "RANKSCOPE_RING_DIR";
constexpr const char* deadline_variable = "RANKSCOPE_DEADLINE";  ///< of the batch job, in seconds since 1970
constexpr const char* clock_variable = "RANKSCOPE_CLOCK";
/// The names of all variables that each rank needs, with commas between.
constexpr const char* forwarded_variable = "RANKSCOPE_FORWARD";

constexpr const char* max_size_variable = "RANKSCOPE_MAX_SIZE";  ///< in bytes, for all ranks of a job
constexpr long least_size_of_a_rank = 2'000'000;
constexpr const char* groups_variable = "RANKSCOPE_GROUPS";
constexpr const char* threads_group = "threads";
constexpr const char* without_mpi_variable =
    "RANKSCOPE_WITHOUT_MPI";  ///< no program in the command links MPI
constexpr const char* no_io_variable = "RANKSCOPE_NO_IO";
constexpr const char* callers_variable = "RANKSCOPE_CALLERS";
constexpr const char* faults_variable = "RANKSCOPE_FAULTS";
constexpr const char* paused_variable = "RANKSCOPE_PAUSED";
constexpr const char* sample_rate_variable = "RANKSCOPE_SAMPLE_RATE";
constexpr const char* sampler_variable = "RANKSCOPE_SAMPLER";
constexpr const char* counters_variable = "RANKSCOPE_COUNTERS";  ///< see event_counters.hpp

constexpr long usual_sample_rate = 100;

}  // namespace rankscope::format
