#include "generate_logs.hpp"

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "format/trace_files.hpp"
#include "format/tuple_coding.hpp"
#include "trace/logs/manifest.hpp"

namespace rankscope::generate {
namespace {

using format::Definition;
using Bytes = std::vector<uint8_t>;

constexpr const char* program = "generated";
constexpr uint64_t module_number = 1;
constexpr uint64_t calls_stream = 1;

void append(Bytes& bytes, uint64_t number) {
  std::array<uint8_t, format::max_varint_size> coded{};
  const uint8_t* end = format::put(coded.data(), number);
  for (const uint8_t* byte = coded.data(); byte != end; ++byte) bytes.push_back(*byte);
}

void append(Bytes& bytes, std::string_view text) {
  append(bytes, text.size());
  bytes.insert(bytes.end(), text.begin(), text.end());
}

template <class... Fields>
void define(Bytes& stream, Definition type, const Fields&... values) {
  Bytes fields;
  (append(fields, values), ...);
  append(stream, static_cast<uint64_t>(type));
  append(stream, fields.size());
  stream.insert(stream.end(), fields.begin(), fields.end());
}

/// A tick is a nanosecond.
void define_clock(Bytes& stream, Time time) {
  constexpr uint64_t start_of_2020 = 1'577'836'800'000'000'000;
  define(stream, Definition::clock, time, time, start_of_2020 + time);
}

template <class Header>
void append_to_file(const Path& path, const Header& header, const Bytes& payload) {
  std::ofstream file(path, std::ios::app | std::ios::binary);
  file.write(reinterpret_cast<const char*>(&header), sizeof header);
  file.write(reinterpret_cast<const char*>(payload.data()), std::ssize(payload));
  if (!file.flush()) throw Error("{}: cannot write: {}", path.string(), std::strerror(errno));
}

void write_symbols(const Path& folder, std::span<const SourceSite> sites) {
  nlohmann::json binary{{"path", program}};
  for (size_t offset = 0; offset < sites.size(); ++offset)
    binary["addresses"].push_back({{"offset", offset},
                                   {"function", sites[offset].caller},
                                   {"file", "generated.c"},
                                   {"line", sites[offset].line}});
  write_file(folder / format::symbols_name, nlohmann::json{{"binaries", {binary}}}.dump() + "\n");
}

}  // namespace

RankLog::RankLog(Path file, int rank, int ranks, std::span<const SourceSite> sites)
    : file_(std::move(file)),
      process_(rank + 1),
      chunk_size_(std::clamp<size_t>((size_t{64} << 20) / ranks, 4096, format::slot_capacity)),
      last_(sites.size()) {
  Bytes stream;
  define(stream, Definition::process, process_, program, "node", "clock", program, program,
         format::zigzag(rank), format::zigzag(ranks), "");
  define_clock(stream, 0);
  define(stream, Definition::world, rank, ranks, calls_stream);
  define(stream, Definition::module, module_number, program, "", 0, 0);
  for (size_t site = 0; site < sites.size(); ++site)
    define(stream, Definition::site, site, sites[site].function, module_number, site);
  write_chunk(format::Content::definitions, stream);
}

void RankLog::put(uint64_t number) { append(pending_, number); }

void RankLog::put_time(Time time) { put(time - std::exchange(now_, time)); }

void RankLog::put_tuple(const format::Tuple& tuple, uint64_t literal_code, uint64_t first_slot_code) {
  LastTuple& last = last_.at(tuple.site);
  if (last.serial > 0 && last.tuple == tuple && literals_ - last.serial < format::tuple_slots)
    return put(first_slot_code + (last.serial - 1) % format::tuple_slots);
  put(literal_code);
  put(tuple.site);
  put((1U << format::tuple_fields.size()) - 1);
  for (const auto field : format::tuple_fields) put(format::zigzag(tuple.*field - last.tuple.*field));
  last = {tuple, ++literals_};
}

void RankLog::enter(Time time, const format::Tuple& tuple) {
  put_tuple(tuple, static_cast<uint64_t>(format::Record::enter),
            static_cast<uint64_t>(format::Record::first_cached_enter));
  put_time(time);
  ++calls_;
}

void RankLog::leave(Time time) {
  put(static_cast<uint64_t>(format::Record::leave));
  put_time(time);
  if (pending_.size() >= chunk_size_) write_chunk(format::Content::calls, pending_);
}

void RankLog::add(format::Record record, const format::Tuple& tuple) {
  put(static_cast<uint64_t>(record));
  put_tuple(tuple, 0, 1);
}

void RankLog::complete_last(uint64_t requests) {
  put(static_cast<uint64_t>(format::Record::complete));
  put(requests);  // how far back the first one is
  put(requests);
}

int64_t RankLog::copy_world() {
  define(definitions_, Definition::communicator, ++last_communicator_, format::world_communicator,
         uint64_t{0}, "MPI_Comm_dup", uint64_t{0});
  if (definitions_.size() >= chunk_size_) write_chunk(format::Content::definitions, definitions_);
  return last_communicator_;
}

void RankLog::finish(Time last_seen, bool exits) {
  write_chunk(format::Content::calls, pending_);
  define_clock(definitions_, last_seen);
  if (exits) define(definitions_, Definition::exit, last_seen);
  write_chunk(format::Content::definitions, definitions_);
}

void RankLog::write_chunk(format::Content content, Bytes& bytes) {
  const bool is_calls = content == format::Content::calls;
  const uint32_t stream = is_calls ? calls_stream : 0;
  const format::ChunkHeader header{.size = static_cast<uint32_t>(bytes.size()),
                                   .process = process_,
                                   .stream = stream,
                                   .content = content,
                                   .offset = stream_sizes_[stream],
                                   .calls = is_calls ? calls_ : 0};
  append_to_file(file_, format::sealed(header, bytes.data()), bytes);
  stream_sizes_[stream] += bytes.size();
  bytes.clear();
}

std::vector<RankLog> begin_trace(const Path& folder, int ranks, int ranks_per_file,
                                 std::span<const SourceSite> sites) {
  if (std::error_code problem; !create_directories(folder, problem))
    throw Error("{}: {}", folder.string(),
                problem ? problem.message() : "exists already; choose another name");
  logs::write_manifest(folder, {.command = {program}});
  write_symbols(folder, sites);
  std::vector<RankLog> logs;
  logs.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const Path file = folder / fmt::format("node-{}-000000{}", rank / ranks_per_file, format::log_extension);
    if (rank % ranks_per_file == 0) append_to_file(file, format::FileHeader(), {});
    logs.emplace_back(file, rank, ranks, sites);
  }
  return logs;
}

}  // namespace rankscope::generate
