// What a process's definitions stream says.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/records.hpp"
#include "logs/streams.hpp"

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
};

/// Ranks, still packed: every member of a communicator writes the same list, and one unpacking serves all.
using PackedRanks = std::string;

/// Nothing if the list is malformed or longer than `longest`.
std::optional<std::vector<int>> unpack(const PackedRanks& packed, size_t longest);

struct Communicator {
  uint64_t parent = 0;
  int64_t tag = 0;
  std::string created_by;
  format::Members members{};
  PackedRanks local, remote;
  PackedRanks sources;  ///< neighbours in its topology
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

  std::map<uint64_t, Module> modules;
  std::vector<Site> sites;
  std::map<uint64_t, Communicator> communicators;
  std::vector<ClockReading> readings;
  std::map<uint32_t, uint64_t> thread_ids;  ///< by stream
  std::set<uint32_t> ended_threads;
  uint64_t unknown_records = 0;
};

/// Reads up to the first malformed record.
Definitions read_definitions(const ProcessLog& process, std::span<const uint8_t> log);

}  // namespace rankscope::logs
