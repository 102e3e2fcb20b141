#include "trace/logs/streams.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "format/varint.hpp"
#include "trace/logs/manifest.hpp"

namespace rankscope::logs {
namespace {

using Bytes = std::span<const uint8_t>;

template <class T>
T load(Bytes bytes) {
  T value{};
  if (!bytes.empty())
    std::memcpy(static_cast<void*>(&value), bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

void add_chunk(ProcessLog& process, const format::ChunkHeader& header, uint64_t position, Bytes payload) {
  if (header.kind == format::ChunkKind::status) {
    process.status = load<format::Status>(payload);
    process.status_position = position - sizeof header;
    return;
  }
  if (header.kind == format::ChunkKind::clock) {
    process.start_ended = load<format::Moment>(payload).ticks;
    return;
  }
  if (header.kind == format::ChunkKind::totals) return add_totals(process, header, payload);
  Stream& stream = process.streams[header.stream];
  stream.content = header.content;
  stream.calls = std::max(stream.calls, header.calls);
  if (header.kind == format::ChunkKind::closed) {
    stream.is_closed = true;
    stream.tail.clear();
    return;
  }
  stream.broken = stream.broken || header.offset != stream.size;
  if (stream.broken) return;
  if (header.kind == format::ChunkKind::provisional) {
    stream.tail.assign(payload.begin(), payload.end());
  } else if (header.kind == format::ChunkKind::data) {
    stream.pieces.push_back({position, static_cast<uint32_t>(payload.size())});
    stream.size += payload.size();
    stream.tail.clear();
  }
}

size_t next_chunk(Bytes bytes, size_t from) {
  const void* found =
      memmem(bytes.data() + from, bytes.size() - from, &format::chunk_magic, sizeof(uint32_t));
  return found != nullptr ? static_cast<const uint8_t*>(found) - bytes.data() : bytes.size();
}

/// In a log that several share, a kill may cut one's write short, and another's then follows. Gives where,
/// if that is within the `size` bytes of the chunk at `at`.
std::optional<size_t> chunk_within(Bytes bytes, size_t at, size_t size) {
  const Bytes near = bytes.first(std::min(bytes.size(), at + size + sizeof(uint32_t) - 1));
  for (size_t next = next_chunk(near, at + 1); next < near.size(); next = next_chunk(near, next + 1))
    if (is_chunk_at(bytes, next)) return next;
  return std::nullopt;
}

void add_slot(ProcessLog& process, Bytes slot) {
  const auto header = load<format::SlotHeader>(slot);
  const auto extent = std::bit_cast<format::Extent>(header.extent);
  const Bytes data = slot.subspan(sizeof header);
  if (header.magic != format::slot_magic || !format::is_readable(header.version) ||
      header.process != process.id || extent.settled > extent.end || extent.end > data.size())
    return;
  process.has_ring = true;
  process.alive_ticks = std::max(process.alive_ticks, header.alive_ticks);
  Stream& stream = process.streams[header.stream];
  stream.content = header.content;
  stream.calls = std::max(stream.calls, header.calls);
  // One that was cut for lack of room has left its log behind.
  const bool is_cut = stream.is_closed && stream.recent.empty() && header.base > stream.size;
  if (header.base > stream.size && !is_cut) return;
  if (slot.size() == format::slot_size) ++process.ring_slots;
  if (is_cut) return;
  if (stream.size - header.base > extent.end) return;
  const size_t logged = stream.size - header.base;
  std::atomic_thread_fence(std::memory_order_acquire);
  std::vector<uint8_t> tail(data.begin() + logged, data.begin() + extent.end);
  std::atomic_thread_fence(std::memory_order_acquire);
  const auto after = load<format::SlotHeader>(slot);
  const auto extent_after = std::bit_cast<format::Extent>(after.extent);
  if (after.base != header.base || after.stream != header.stream || extent_after.settled < extent.settled)
    return;
  if (extent_after.settled != extent.settled || extent_after.end < extent.end)
    tail.resize(std::max<size_t>(extent.settled, logged) - logged);
  stream.tail = std::move(tail);
}

}  // namespace

void add_totals(ProcessLog& process, const format::ChunkHeader& header, Bytes payload) {
  for (format::ByteReader in(payload); !in.at_end();) {
    const uint64_t key = in.number();
    const format::SiteTotal total{in.signed_number(), in.signed_number(), in.signed_number()};
    if (!in.failed()) process.totals[header.stream][key] = total;
  }
}

bool is_chunk_at(Bytes bytes, size_t at) {
  const auto header = load<format::ChunkHeader>(bytes.subspan(at));
  return bytes.size() - at >= sizeof header && header.magic == format::chunk_magic &&
         header.header_checksum == format::checksum(header);
}

LogFile scan_log(const Path& name, Bytes bytes, Check check) {
  LogFile file;
  const auto damaged_at = [&](uint64_t position, bool is_cut) {
    file.cut_short = is_cut && (file.cut_short || !file.first_damage);
    file.first_damage = file.first_damage.value_or(position);
  };
  const auto file_header = load<format::FileHeader>(bytes);
  if (bytes.size() < sizeof file_header) {
    damaged_at(bytes.size(), true);
    return file;
  }
  // Chunks are checked in any case, so a version that is out of all reason is damage and no more.
  constexpr uint32_t implausible_version = 64;
  const bool ours = file_header.magic == format::FileHeader().magic;
  if (ours && file_header.version < implausible_version) check_version(name, file_header.version);
  if (!ours || !format::is_readable(file_header.version) || file_header.size != sizeof file_header)
    damaged_at(0, false);

  std::map<uint64_t, ProcessLog> processes;
  for (size_t at = sizeof file_header; at < bytes.size();) {
    const auto header = load<format::ChunkHeader>(bytes.subspan(at));
    const bool has_header = is_chunk_at(bytes, at);
    const size_t claimed = sizeof header + (has_header ? header.size : 0);
    const size_t end = std::min(bytes.size(), at + claimed);
    Bytes payload = has_header ? bytes.subspan(at, end - at).subspan(sizeof header) : Bytes();
    const bool is_trusted = check == Check::definitions && header.content != format::Content::definitions &&
                            (end == bytes.size() || is_chunk_at(bytes, end));
    if (!has_header || end < at + claimed ||
        (!is_trusted && header.payload_checksum != format::checksum(payload.data(), payload.size()))) {
      if (const auto next = chunk_within(bytes, at, claimed)) {
        damaged_at(at = *next, true);
        continue;
      }
      const bool is_cut = end < at + claimed;
      damaged_at(is_cut ? bytes.size() : at + (has_header ? sizeof header : 0), is_cut);
      if (!has_header) {
        at = next_chunk(bytes, at + 1);
        continue;
      }
      if (!is_cut) payload = {};
    }
    at += sizeof header;
    ProcessLog& process = processes[header.process];
    process.file = name;
    process.id = header.process;
    if (header.kind != format::ChunkKind::unused) add_chunk(process, header, at, payload);
    at = end;
  }
  for (auto& [id, process] : processes) file.processes.push_back(std::move(process));
  return file;
}

std::map<uint64_t, uint64_t> completed_calls(Bytes part) {
  std::map<uint64_t, uint64_t> calls;
  for (size_t at = next_chunk(part, 0); at < part.size(); at = next_chunk(part, at + 1)) {
    const auto header = load<format::ChunkHeader>(part.subspan(at));
    if (is_chunk_at(part, at) &&
        (header.kind == format::ChunkKind::data || header.kind == format::ChunkKind::clock) &&
        header.content == format::Content::definitions)
      calls[header.process] = header.calls;
  }
  return calls;
}

void add_ring(ProcessLog& process, Bytes ring) {
  // Backwards, so that the definitions, which are in the first slot, are no older than what uses them.
  for (size_t slot = (ring.size() + format::slot_size - 1) / format::slot_size; slot-- > 0;) {
    const Bytes rest = ring.subspan(slot * format::slot_size);
    if (rest.size() >= sizeof(format::SlotHeader))
      add_slot(process, rest.first(std::min(rest.size(), format::slot_size)));
  }
}

void read_stream(const Stream& stream, Bytes log, const std::function<bool(Bytes)>& use) {
  std::vector<uint8_t> last;
  for (const Piece& piece : stream.pieces) {
    if (piece.position + piece.size > log.size()) return;
    const Bytes bytes = log.subspan(piece.position, piece.size);
    // A kill can cut the last write within a record, whose rest is then in the tail.
    if (&piece == &stream.pieces.back() && !stream.tail.empty() && stream.recent.empty())
      last.assign(bytes.begin(), bytes.end());
    else if (!use(bytes))
      return;
  }
  if (!stream.recent.empty() && !use(stream.recent)) return;
  last.insert(last.end(), stream.tail.begin(), stream.tail.end());
  use(last);
}

}  // namespace rankscope::logs
