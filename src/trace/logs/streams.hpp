// Finds the streams in log and ring files. The files are untrusted: each stream is cut at its first
// damaged byte, and what came before is kept.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/files.hpp"
#include "format/log.hpp"
#include "format/site_totals.hpp"

namespace rankscope::logs {

struct Piece {
  uint64_t position;  ///< in the log file
  uint32_t size;
};

struct Stream {
  format::Content content{};
  std::vector<Piece> pieces;
  std::vector<uint8_t> recent;  ///< what the recent files add to them, which may be after a gap
  uint64_t gap = 0;
  uint64_t size = 0;          ///< of all those
  bool is_closed = false;     ///< the log says that it has no more of it
  std::vector<uint8_t> tail;  ///< what follows: from the ring, or provisional
  uint64_t calls = 0;         ///< the most that any header has claimed
  bool broken = false;        ///< something of it lies beyond a gap
};

struct ProcessLog {
  Path file;
  uint64_t id = 0;
  std::map<uint32_t, Stream> streams;
  format::Status status;
  uint64_t status_position = 0;  ///< of its chunk in the file
  uint64_t alive_ticks = 0;
  uint32_t ring_slots = 0;  ///< that were found whole
  bool has_ring = false;

  /// Under `record --max-size`: by table and key, the newest.
  std::map<uint32_t, std::map<uint64_t, format::SiteTotal>> totals;

  // Only if it outgrew the start that `record --max-size` allows:
  std::optional<uint64_t> start_ended;  ///< in ticks
  std::optional<uint64_t> gap_ended;    ///< if anything was dropped
  std::vector<format::Moment> clocks;   ///< of the recent files
  Path newest_file;
};

struct LogFile {
  std::vector<ProcessLog> processes;
  std::optional<uint64_t> first_damage;  ///< a position in the file
  bool cut_short = false;                ///< the only damage is that chunks break off
};

/// Whether the events are read to check them. Who needs only definitions and totals leaves them on the disk.
enum class Check : uint8_t { all, definitions };

/// Throws only if the file is of a newer version.
LogFile scan_log(const Path& name, std::span<const uint8_t> bytes, Check check = Check::all);

/// Takes in a chunk of totals.
void add_totals(ProcessLog& process, const format::ChunkHeader& header, std::span<const uint8_t> payload);

/// Is there a sound header at that place?
bool is_chunk_at(std::span<const uint8_t> bytes, size_t at);

/// By process, the count of completed calls in the last chunk of definitions, or the last clock, within this
/// part of a log.
std::map<uint64_t, uint64_t> completed_calls(std::span<const uint8_t> part);

/// Adds to the process's streams what its ring holds beyond the log. The ring may still be changing.
void add_ring(ProcessLog& process, std::span<const uint8_t> ring);

/// Calls `use` with each run of the stream's bytes in turn, until it returns false.
void read_stream(const Stream& stream, std::span<const uint8_t> log,
                 const std::function<bool(std::span<const uint8_t>)>& use);

}  // namespace rankscope::logs
