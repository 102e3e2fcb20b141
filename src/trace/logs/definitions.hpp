// What a process's definitions stream says.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/records.hpp"
#include "trace/logs/streams.hpp"

namespace rankscope::logs {

struct Module {
  std::string path;
  std::string build_id;  ///< in hexadecimal
  uint64_t size = 0;
  uint64_t modified = 0;
};

struct Address {
  uint64_t module = 0;  ///< 0 for none
  uint64_t offset = 0;
};

struct Site {
  std::string function;
  Address address;
  uint64_t path = 0;        ///< the frame of the call itself, or 0
  bool is_unasked = false;  ///< the path serves only to find the user's code
};

struct Frame {
  uint64_t parent = 0;
  Address address;
  std::string file, function;  ///< with `line`, only for interpreted code
  uint32_t line = 0;
};

/// Ranks, still packed: every member of a communicator writes the same list, and one unpacking serves all.
using PackedRanks = std::string;

/// Nothing if the list is malformed or longer than `longest`.
std::optional<std::vector<int>> unpack(const PackedRanks& packed, size_t longest);
PackedRanks pack(const std::vector<int>& ranks);

/// What one member knows of the call that joined the two groups of an intercommunicator.
struct Joining {
  uint64_t local = 0;  ///< the communicator of its own group
  uint64_t peer = 0;   ///< through which the leaders met, if it is the leader in MPI_Intercomm_create
  uint64_t key = 0;    ///< 0 unless it is the leader; the other leader may have the same
  uint64_t began = 0, ended = 0;  ///< by the wall clock
};

struct Communicator {
  uint64_t parent = 0;
  int64_t tag = 0;
  std::string created_by;
  format::Members members{};
  PackedRanks local, remote;
  PackedRanks sources;  ///< neighbours in its topology
  std::optional<Joining> joining;
};

struct Mpi {
  std::string abi, version, path;  ///< of the library
  std::vector<std::string> unknown_functions, escaped_plug_ins;
  std::map<uint64_t, std::string> communicator_names;
};

struct ClockReading {
  uint64_t ticks, monotonic, realtime;
};

struct Definitions {
  uint64_t pid = 0;
  std::string pid_space, host, clock, executable, job, ring;
  int64_t rank = -1;  ///< the launcher's word until MPI has started
  int64_t size = -1;
  std::optional<uint32_t> main_stream;
  std::optional<uint64_t> exit_ticks;
  int64_t deadline = -1;          ///< when the batch job's time runs out, in seconds since 1970
  uint64_t recorder_cost_ns = 0;  ///< between two calls; 0 if the log does not say

  std::map<uint64_t, Module> modules;
  std::vector<Site> sites;
  std::vector<Frame> frames{1};  ///< the first is the root
  std::vector<std::string> names;
  std::vector<std::pair<bool, uint64_t>> pauses;  ///< whether it pauses or resumes, and the ticks
  uint64_t sample_period = 0;
  struct Sampling {
    std::string method;  ///< "perf", "timer", or "" if neither could be had
    /// By number: each event counter's name, and why it is not counted, if it is not.
    std::map<uint64_t, std::pair<std::string, std::string>> counters;
    std::string python_unread;  ///< why samples lack Python's frames
    bool saw_children = false;
  } sampling;
  struct Limits {
    std::string groups;  ///< that were recorded, unless all were
    bool lacks_io = false;
  } limits;
  PackedRanks cpus;
  std::map<uint64_t, Communicator> communicators;
  Mpi mpi;
  std::vector<ClockReading> readings;
  std::map<uint32_t, uint64_t> thread_ids;  ///< by stream
  std::set<uint32_t> ended_threads;
  bool began_for_threads = false;        ///< and not for MPI or an annotation
  std::map<uint32_t, uint64_t> holders;  ///< by stream: the thread that holds the lock which it waits for
  struct CpuTime {
    int64_t running = 0, descheduled = 0;
  };
  std::map<uint32_t, CpuTime> cpu_times;  ///< by stream
  uint64_t unknown_records = 0;
};

/// Reads up to the first malformed record.
Definitions read_definitions(const ProcessLog& process, std::span<const uint8_t> log);

}  // namespace rankscope::logs
