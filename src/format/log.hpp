// The containers of a trace: log files made of chunks, and ring files made of slots.
// docs/trace-format.md describes them. Writer and readers meet only here and in records.hpp.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rankscope::format {

static_assert(std::endian::native == std::endian::little, "logs are little-endian");

constexpr uint32_t version = 2;

/// Each version only adds records, so one reader serves all.
constexpr bool is_readable(uint32_t file_version) { return file_version >= 1 && file_version <= version; }

struct FileHeader {
  std::array<char, 8> magic = {'R', 'N', 'K', 'S', 'C', 'O', 'P', 'E'};
  uint32_t version = format::version;
  uint32_t size = 16;  ///< where the first chunk begins
};
static_assert(sizeof(FileHeader) == 16);

enum class ChunkKind : uint16_t {
  data = 1,         ///< the next bytes of a stream
  provisional = 2,  ///< records that still change; void once anything later follows in the stream
  status = 3,       ///< a `Status`; the only chunk that is rewritten in place
  unused = 4,       ///< what a failed write left in a log that others append to
  clock = 5,    ///< a `Moment`. In a log: the start is over. In a recent file: `offset` is that file's number
  closed = 6,   ///< the log has no more of this stream
  restart = 7,  ///< data that can be read without what came before it in the stream
  totals = 8,   ///< of sites since the process began; see site_totals.hpp. `stream` numbers the table
};

struct Moment {
  uint64_t ticks, monotonic, realtime;
};

/// What a stream holds. A reader skips, and names in a warning, contents that it does not know.
enum class Content : uint16_t {
  definitions = 1,
  calls = 2,
  samples = 3,
  mesh = 4,
  states = 5,
  io = 6,
  faults = 7,
  probes = 8,
  threads = 9
};

constexpr uint32_t chunk_magic = 0x4b4e4843;  // "CHNK"

struct ChunkHeader {
  uint32_t magic = chunk_magic;
  uint32_t size = 0;     ///< of the payload that follows
  uint64_t process = 0;  ///< random, so that one file may hold several processes
  uint32_t stream = 0;
  Content content = Content::definitions;
  ChunkKind kind = ChunkKind::data;
  uint64_t offset = 0;  ///< of the payload within its stream
  /// Made by the stream's thread so far. For definitions: completed by all threads, failed polls aside.
  uint64_t calls = 0;
  uint32_t payload_checksum = 0;
  uint32_t header_checksum = 0;  ///< apart, so that a chunk that is cut short differs from a damaged one
};
static_assert(sizeof(ChunkHeader) == 48);

inline uint32_t checksum(const void* bytes, size_t size) {
  return static_cast<uint32_t>(XXH3_64bits(bytes, size));
}

inline uint32_t checksum(const ChunkHeader& header) {
  return checksum(&header, offsetof(ChunkHeader, header_checksum));
}

inline ChunkHeader sealed(ChunkHeader header, const void* payload) {
  header.payload_checksum = checksum(payload, header.size);
  header.header_checksum = checksum(header);
  return header;
}

/// Bad news that must get out when the log cannot grow, or from a signal handler.
struct Status {
  enum Flag : uint32_t {
    exited = 1,            ///< set only after a write error, which keeps that news out of the definitions
    aborted = 2,           ///< by MPI_Abort, with `abort_code`
    stack_overflowed = 4,  ///< that was the crash
    flushed = 8,           ///< the log was brought up to date at the abort or the signal
    slots_in_memory = 16,  ///< some stream's newest bytes are in no ring file
  };

  uint64_t lost_calls = 0;
  uint32_t write_error = 0;  ///< errno of the write that failed
  uint32_t signal = 0;       ///< of a crash, or 0
  uint64_t crash_ticks = 0;
  uint64_t crash_module = 0;
  uint64_t crash_offset = 0;
  uint32_t flags = 0;
  int32_t abort_code = 0;
  uint32_t stop_signal = 0;  ///< that ended the process from outside, or 0
  uint32_t ring_slots = 0;   ///< how many the ring file must have

  bool has(Flag flag) const { return (flags & flag) != 0; }
};
static_assert(sizeof(Status) == 56);

constexpr uint32_t slot_magic = 0x474e4952;  // "RING"
constexpr size_t slot_size = size_t{256} * 1024;

/// Heads each slot of a ring file. The newest bytes of one stream follow it.
struct SlotHeader {
  uint32_t magic = slot_magic;
  uint32_t version = format::version;
  uint64_t process = 0;
  uint32_t stream = 0;
  Content content = Content::definitions;
  uint16_t unused = 0;
  uint64_t base = 0;    ///< stream offset of the slot's first byte
  uint64_t extent = 0;  ///< see `Extent`; one word, so that one store publishes it
  uint64_t calls = 0;
  uint64_t alive_ticks = 0;  ///< when the process last ran; kept in the definitions slot
  uint64_t reserved = 0;
};
static_assert(sizeof(SlotHeader) == 64);

/// A ring that lies outside its trace has this in place of a first slot, and is locked while its process
/// lives.
struct RingLabel {
  std::array<char, 8> magic = {'R', 'I', 'N', 'G', 'H', 'O', 'M', 'E'};
  std::array<char, 4096> log{};  ///< its path
};

constexpr size_t slot_capacity = slot_size - sizeof(SlotHeader);

/// Bytes [0, settled) of a slot are final, and [settled, end) provisional.
struct Extent {
  uint32_t settled;
  uint32_t end;
};

}  // namespace rankscope::format
