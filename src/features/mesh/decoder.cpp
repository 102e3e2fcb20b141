// Keeps the whole steps of a process's mesh stream, if it has any.
#include <algorithm>

#include "features/mesh/feature.hpp"
#include "format/mesh_records.hpp"
#include "format/varint.hpp"
#include "trace/logs/stream_decoder.hpp"

namespace rankscope {

void add_mesh_stream(Decoding& decoding) {
  Rank& rank = decoding.rank;
  const logs::Process& process = decoding.process;
  const logs::Stream* stream = find_stream(process, format::Content::mesh);
  if (stream == nullptr) return;
  RawStream raw_stream = raw_stream_of(process, *stream);
  size_t whole = 0;
  for (format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()}); !in.at_end();) {
    const uint64_t type = in.number();
    format::ByteReader fields(in.bytes(in.number()));
    if (in.failed() || type != static_cast<uint64_t>(format::MeshRecord::step)) continue;
    const Time begin = decoding.names.scale.time(fields.number());
    const Time end = decoding.names.scale.time(fields.number());
    if (fields.failed()) break;
    raw_stream.times.push_back(begin);
    raw_stream.times.push_back(std::max(begin, end));
    whole = raw_stream.bytes.size() - in.remaining();
  }
  raw_stream.bytes.resize(whole);
  if (whole > 0) rank.raw_streams.push_back(std::move(raw_stream));
}

}  // namespace rankscope
