#include "trace/logs/stream_decoder.hpp"

#include <algorithm>

#include "trace/logs/thread_streams.hpp"

namespace rankscope {

std::map<uint64_t, uint32_t> thread_numbers(const logs::Process& process) {
  std::map<uint64_t, uint32_t> numbers;
  uint32_t number = 0;
  for (const ThreadStreams& thread : thread_streams(process)) {
    if (const auto id =
            process.definitions.thread_ids.find(thread.calls ? *thread.calls : thread.constructs.value_or(0));
        id != process.definitions.thread_ids.end())
      numbers[id->second] = number;
    ++number;
  }
  for (const auto& [stream, id] : process.definitions.thread_ids) {
    const auto found = process.log.streams.find(stream);
    if (found != process.log.streams.end() && found->second.content == format::Content::states)
      number += numbers.try_emplace(id, number).second ? 1 : 0;
  }
  return numbers;
}

const logs::Stream* find_stream(const logs::Process& process, format::Content content) {
  for (const auto& [id, stream] : process.log.streams)
    if (stream.content == content) return &stream;
  return nullptr;
}

RawStream raw_stream_of(const logs::Process& process, const logs::Stream& stream) {
  RawStream raw_stream{.content = static_cast<uint16_t>(stream.content)};
  raw_stream.bytes.reserve(stream.size - stream.gap + stream.tail.size());
  logs::read_stream(stream, MappedFile(process.log.file).bytes(), [&](std::span<const uint8_t> run) {
    raw_stream.bytes.resize(raw_stream.bytes.size() + run.size());
    std::ranges::copy(run, raw_stream.bytes.end() - run.size());
    return true;
  });
  return raw_stream;
}

}  // namespace rankscope
