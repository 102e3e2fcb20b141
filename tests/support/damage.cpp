#include "support/damage.hpp"

#include <cstring>

#include "app/commands/commands.hpp"
#include "base/error.hpp"
#include "format/log.hpp"
#include "report/render.hpp"

namespace rankscope::test {
namespace {

template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string resealed(std::string_view log) {
  const std::string_view magic = bytes_of(format::chunk_magic);
  format::FileHeader file;
  if (log.starts_with(bytes_of(format::FileHeader{.version = 1}))) file.version = 1;
  std::string sealed(bytes_of(file));
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> stream_sizes;
  format::ChunkHeader header;
  for (size_t at = log.find(magic); at != log.npos && log.size() - at >= sizeof header;) {
    std::memcpy(&header, log.data() + at, sizeof header);
    const size_t begin = at + sizeof header;
    at = log.find(magic, begin);
    const std::string_view payload = log.substr(begin, at - begin);
    uint64_t& stream_size = stream_sizes[{header.process, header.stream}];
    header.size = payload.size();
    header.offset = stream_size;
    if (header.kind == format::ChunkKind::data) stream_size += payload.size();
    sealed.append(bytes_of(format::sealed(header, payload.data()))).append(payload);
  }
  return sealed;
}

size_t run_every_command(const Trace& trace) {
  const Engine engine(trace);
  const Request request{{{"run.trace", engine, Selection(trace)}}};
  size_t answered = 0;
  for (const Command& command : all_commands()) {
    if (command.fewest_traces > 1) continue;
    try {
      const Report report = run_command(command, request);
      for (const auto render : {render_text, render_json})
        render(report, {.limit = 50}, [](std::string_view) {});
      ++answered;
    } catch (const Error&) {
      continue;
    }
  }
  return answered;
}

}  // namespace rankscope::test
