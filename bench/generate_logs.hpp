// Writes logs without MPI, for all ranks side by side, in memory that does not grow with the run.
#pragma once

#include "base/files.hpp"
#include "base/quantity.hpp"
#include "format/log.hpp"
#include "format/records.hpp"

namespace rankscope::generate {

/// A tuple's `site` is an index into a list of these.
struct SourceSite {
  std::string function;
  std::string caller;
  uint32_t line;
};

/// One process with one thread. Its times must not run backwards.
class RankLog {
 public:
  RankLog(Path file, int rank, int ranks, std::span<const SourceSite> sites);

  Time now() const { return now_; }
  uint64_t calls() const { return calls_; }

  void enter(Time time, const format::Tuple& tuple);
  void leave(Time time);
  /// A further `operation` of the open call, or the `status` of its receive.
  void add(format::Record record, const format::Tuple& tuple);
  void complete_last(uint64_t requests);

  /// A new communicator with all ranks. Gives its number.
  int64_t copy_world();

  /// Without `exits` the process looks killed.
  void finish(Time last_seen, bool exits);

 private:
  /// The recorder's own cache is too large to keep for thousands of ranks, so each site keeps one tuple.
  struct LastTuple {
    format::Tuple tuple;
    uint64_t serial = 0;  ///< 1 + how many tuples were written in full before it
  };

  void put(uint64_t number);
  void put_time(Time time);
  void put_tuple(const format::Tuple& tuple, uint64_t literal_code, uint64_t first_slot_code);
  void write_chunk(format::Content content, std::vector<uint8_t>& bytes);

  Path file_;
  uint64_t process_;
  size_t chunk_size_;
  std::vector<LastTuple> last_;
  std::vector<uint8_t> pending_, definitions_;
  int64_t last_communicator_ = format::world_communicator;
  std::array<uint64_t, 2> stream_sizes_{};
  uint64_t literals_ = 0;
  uint64_t calls_ = 0;
  Time now_ = 0;
};

/// Makes the folder, which must not exist, with its manifest, its symbols and the beginning of each log.
std::vector<RankLog> begin_trace(const Path& folder, int ranks, int ranks_per_file,
                                 std::span<const SourceSite> sites);

}  // namespace rankscope::generate
