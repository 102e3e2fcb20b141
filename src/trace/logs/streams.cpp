#include "trace/logs/streams.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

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
    return;
  }
  Stream& stream = process.streams[header.stream];
  stream.content = header.content;
  stream.calls = std::max(stream.calls, header.calls);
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
  if (header.base > stream.size) return;
  if (slot.size() == format::slot_size) ++process.ring_slots;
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

LogFile scan_log(const Path& name, Bytes bytes) {
  LogFile file;
  const auto damaged_at = [&](uint64_t position, bool is_cut) {
    file.cut_short = is_cut && !file.first_damage;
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
    const bool header_fits = bytes.size() - at >= sizeof header;
    if (!header_fits || header.magic != format::chunk_magic ||
        header.header_checksum != format::checksum(header)) {
      damaged_at(header_fits ? at : bytes.size(), !header_fits);
      at = next_chunk(bytes, at + 1);
      continue;
    }
    at += sizeof header;
    Bytes payload = bytes.subspan(at, std::min<size_t>(header.size, bytes.size() - at));
    const size_t end = at + payload.size();
    if (payload.size() < header.size) {
      damaged_at(bytes.size(), true);
    } else if (header.payload_checksum != format::checksum(payload.data(), payload.size())) {
      damaged_at(at, false);
      payload = {};
    }
    ProcessLog& process = processes[header.process];
    process.file = name;
    process.id = header.process;
    add_chunk(process, header, at, payload);
    at = end;
  }
  for (auto& [id, process] : processes) file.processes.push_back(std::move(process));
  return file;
}

std::optional<uint64_t> last_progress(Bytes log) {
  const Bytes end = log.last(std::min(log.size(), format::slot_size));
  std::optional<uint64_t> progress;
  for (size_t at = next_chunk(end, 0); at < end.size(); at = next_chunk(end, at + 1)) {
    const auto header = load<format::ChunkHeader>(end.subspan(at));
    if (header.header_checksum == format::checksum(header) && header.kind == format::ChunkKind::data &&
        header.content == format::Content::definitions)
      progress = header.calls;
  }
  return progress;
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
    if (&piece == &stream.pieces.back() && !stream.tail.empty())
      last.assign(bytes.begin(), bytes.end());
    else if (!use(bytes))
      return;
  }
  last.insert(last.end(), stream.tail.begin(), stream.tail.end());
  use(last);
}

}  // namespace rankscope::logs
