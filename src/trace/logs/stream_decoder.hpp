// How a feature reads its own streams of the logs. The bytes are untrusted.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// One process, while its rank is being read. Ranks are read in parallel.
struct Decoding {
  Trace& trace;
  const logs::Process& process;
  const ProcessNames& names;
  Catalogue& own;  ///< for files and sites, until the trace takes them in
  Rank& rank = trace.ranks[names.rank];

  uint64_t unknown_records = 0;
  std::vector<std::string> warnings;
  /// Each is given once, with all ranks that have it in place of `{}`.
  std::vector<std::string> shared_warnings;
};

struct StreamDecoder {
  /// In the order in which they come, all after the rank's calls.
  enum class Stage : uint8_t {
    adds_threads,
    before_ending,  ///< may move `Rank::last_seen`, by which the ending is judged
    after_ending,
    outlasts_ending,  ///< may move it still
  };

  Stage stage{};
  void (*decode)(Decoding&) = nullptr;
  void (*finish)(Trace&) = nullptr;  ///< optional: once all ranks are linked
};

/// By the system's id. Threads that made MPI calls keep their numbers, and those that only set states follow.
std::map<uint64_t, uint32_t> thread_numbers(const logs::Process& process);

/// The process's first stream with that content, or null.
const logs::Stream* find_stream(const logs::Process& process, format::Content content);

/// The stream's bytes, with no times yet.
RawStream raw_stream_of(const logs::Process& process, const logs::Stream& stream);

}  // namespace rankscope
