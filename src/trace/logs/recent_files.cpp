#include "trace/logs/recent_files.hpp"

#include <fmt/core.h>

#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "format/trace_files.hpp"

namespace rankscope::logs {
namespace {

using format::ChunkKind;

/// Calls `use(header, payload)` until it gives false, or a chunk is not whole. The ring has what a kill cut
/// short, and other damage leaves a gap in a stream.
template <class Use>
void for_each_whole_chunk(std::span<const uint8_t> bytes, uint64_t process, const Use& use) {
  format::ChunkHeader header;
  for (size_t at = 0; is_chunk_at(bytes, at); at += header.size) {
    std::memcpy(&header, bytes.data() + at, sizeof header);
    at += sizeof header;
    if (header.size > bytes.size() - at || header.process != process ||
        header.payload_checksum != format::checksum(bytes.data() + at, header.size) ||
        !use(header, bytes.subspan(at, header.size)))
      return;
  }
}

void add_recent_chunk(Stream& stream, const format::ChunkHeader& header, std::span<const uint8_t> payload) {
  stream.calls = std::max(stream.calls, header.calls);
  if (stream.broken) return;
  if (header.offset > stream.size) {
    stream.broken = !stream.recent.empty();
    if (stream.broken || header.kind != ChunkKind::restart) return;
    stream.gap = header.offset - stream.size;
    stream.size = header.offset;
  }
  // Each file begins with some of what the one before had.
  const uint64_t known = stream.size - header.offset;
  if (header.kind == ChunkKind::provisional) {
    if (known == 0) stream.tail.assign(payload.begin(), payload.end());
  } else if (known < payload.size()) {
    stream.recent.insert(stream.recent.end(), payload.begin() + known, payload.end());
    stream.size += payload.size() - known;
    stream.tail.clear();
  }
}

}  // namespace

uint64_t add_recent_files(ProcessLog& process) {
  std::map<uint64_t, std::pair<Path, std::unique_ptr<MappedFile>>> files;  // by number
  for (unsigned place = 0; place < format::recent_files; ++place) {
    const Path path =
        Path(process.file).replace_extension(fmt::format(".{}{}", place, format::recent_extension));
    try {
      auto file = std::make_unique<MappedFile>(path);
      for_each_whole_chunk(file->bytes(), process.id,
                           [&](const format::ChunkHeader& first, auto /*payload*/) {
                             if (first.kind == ChunkKind::clock)
                               files[first.offset] = {path, std::move(file)};
                             return false;
                           });
    } catch (const Error&) {
      continue;  // it is not begun, or is being replaced
    }
  }
  while (!files.empty() && files.rbegin()->first - files.begin()->first >= files.size())
    files.erase(files.begin());
  uint64_t size = 0;
  for (const auto& [number, file] : files) {
    process.newest_file = file.first;
    size += file.second->bytes().size();
    for_each_whole_chunk(
        file.second->bytes(), process.id, [&](const format::ChunkHeader& header, auto payload) {
          if (header.kind == ChunkKind::clock && payload.size() >= sizeof(format::Moment))
            std::memcpy(&process.clocks.emplace_back(), payload.data(), sizeof(format::Moment));
          else if (header.kind == ChunkKind::totals)
            add_totals(process, header, payload);
          else if (const auto stream = process.streams.find(header.stream);
                   stream != process.streams.end() && stream->second.is_closed)
            add_recent_chunk(stream->second, header, payload);
          return true;
        });
  }
  if (!process.clocks.empty() && files.begin()->first > 0) process.gap_ended = process.clocks.front().ticks;
  return size;
}

}  // namespace rankscope::logs
