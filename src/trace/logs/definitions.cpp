#include "trace/logs/definitions.hpp"

#include <fmt/core.h>

#include <climits>

#include "format/varint.hpp"

namespace rankscope::logs {
namespace {

using format::ByteReader;
using format::Definition;

/// Calls `use(first, step, length)` for each run of a list of ranks.
template <class Use>
void read_runs(ByteReader& in, const Use& use) {
  for (uint64_t left = in.number(); left > 0 && !in.failed();) {
    const int64_t first = in.signed_number();
    const int64_t step = in.signed_number();
    const uint64_t length = in.number();
    if (length == 0 || length > left) return in.fail();
    use(first, step, length);
    left -= length;
  }
}

PackedRanks read_ranks(ByteReader& in) {
  ByteReader start = in;
  read_runs(in, [](int64_t, int64_t, uint64_t) {});
  const auto bytes = start.bytes(start.remaining() - in.remaining());
  return {bytes.begin(), bytes.end()};
}

void read_process(ByteReader& in, Definitions& all) {
  all.pid = in.number();
  for (std::string* field : {&all.pid_space, &all.host, &all.clock, &all.executable, &all.job})
    *field = in.text();
  all.rank = in.signed_number();
  all.size = in.signed_number();
  all.ring = in.text();
  if (!in.at_end()) all.deadline = in.signed_number();
}

void read_module(ByteReader& in, Definitions& all) {
  Module& module = all.modules[in.number()];
  module.path = in.text();
  for (const char byte : in.text()) module.build_id += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  module.size = in.number();
  module.modified = in.number();
}

void read_communicator(ByteReader& in, Definitions& all) {
  Communicator& communicator = all.communicators[in.number()];
  communicator.parent = in.number();
  communicator.tag = in.signed_number();
  communicator.created_by = in.text();
  communicator.members = static_cast<format::Members>(in.number());
  if (communicator.members != format::Members::listed) return;
  communicator.local = read_ranks(in);
  communicator.remote = read_ranks(in);
}

void read_frame(ByteReader& in, Definitions& all) {
  const uint64_t number = in.number();
  Frame frame{in.number(), {in.number(), in.number()}};
  if (number != all.frames.size() || frame.parent >= number) return in.fail();
  if (!in.at_end()) {
    frame.file = in.text();
    frame.function = in.text();
    frame.line = in.number();
  }
  all.frames.push_back(std::move(frame));
}

void read_record(uint64_t type, ByteReader& in, Definitions& all) {
  switch (static_cast<Definition>(type < 256 ? type : 0)) {
    case Definition::process:
      return read_process(in, all);
    case Definition::world:
      all.rank = static_cast<int64_t>(in.number());
      all.size = static_cast<int64_t>(in.number());
      all.main_stream = in.number();
      if (!in.at_end()) all.recorder_cost_ns = in.number();
      return;
    case Definition::module:
      return read_module(in, all);
    case Definition::site:
      if (in.number() != all.sites.size()) return in.fail();
      return all.sites.push_back({std::string(in.text()),
                                  {in.number(), in.number()},
                                  in.at_end() ? 0 : in.number(),
                                  !in.at_end() && in.number() != 0});
    case Definition::frame:
      return read_frame(in, all);
    case Definition::name:
      if (in.number() != all.names.size()) return in.fail();
      return all.names.push_back(std::string(in.text()));
    case Definition::pause:
      return all.pauses.push_back({in.number() != 0, in.number()});
    case Definition::sampling:
      all.sample_period = in.number();
      all.sampling.method = in.text();
      return;
    case Definition::event_counter: {
      auto& [name, obstacle] = all.sampling.counters[in.number()];
      name = in.text();
      obstacle = in.text();
      return;
    }
    case Definition::child_processes:
      all.sampling.saw_children = true;
      return;
    case Definition::python_unread:
      all.sampling.python_unread = in.text();
      return;
    case Definition::binding:
      all.cpus = read_ranks(in);
      return;
    case Definition::groups:
      all.limits.groups = in.text();
      all.limits.lacks_io = !in.at_end() && in.number() != 0;
      return;
    case Definition::communicator:
      return read_communicator(in, all);
    case Definition::communicator_name: {
      const uint64_t number = in.number();
      all.mpi.communicator_names[number] = in.text();
      return;
    }
    case Definition::library:
      for (std::string* field : {&all.mpi.abi, &all.mpi.version, &all.mpi.path}) *field = in.text();
      return;
    case Definition::joining: {
      const auto known = all.communicators.find(in.number());
      if (known != all.communicators.end())
        known->second.joining = Joining{in.number(), in.number(), in.number(), in.number(), in.number()};
      return;
    }
    case Definition::unrecorded: {
      const bool is_plug_in = in.number() == static_cast<uint64_t>(format::Unrecorded::plug_in);
      (is_plug_in ? all.mpi.escaped_plug_ins : all.mpi.unknown_functions).emplace_back(in.text());
      return;
    }
    case Definition::neighbours: {
      const auto known = all.communicators.find(in.number());
      if (known != all.communicators.end()) known->second.sources = read_ranks(in);
      return;
    }
    case Definition::clock:
      return all.readings.push_back({in.number(), in.number(), in.number()});
    case Definition::thread: {
      const uint64_t stream = in.number();
      all.thread_ids[stream] = in.number();
      return;
    }
    case Definition::thread_exit:
      all.ended_threads.insert(in.number());
      return;
    case Definition::without_mpi:
      all.began_for_threads = true;
      return;
    case Definition::holder: {
      const uint64_t stream = in.number();
      all.holders[stream] = in.number();
      return;
    }
    case Definition::cpu_time: {
      const uint64_t stream = in.number();
      const auto time = [&] { return static_cast<int64_t>(std::min(in.number(), uint64_t{1} << 56)); };
      all.cpu_times[stream] = {time(), time()};
      return;
    }
    case Definition::exit:
      all.exit_ticks = in.number();
      return;
  }
  ++all.unknown_records;
}

}  // namespace

std::optional<std::vector<int>> unpack(const PackedRanks& packed, size_t longest) {
  std::vector<int> ranks;
  if (packed.empty()) return ranks;
  ByteReader in({reinterpret_cast<const uint8_t*>(packed.data()), packed.size()});
  if (ByteReader(in).number() > longest) return std::nullopt;
  read_runs(in, [&](int64_t first, int64_t step, uint64_t length) {
    for (uint64_t i = 0; i < length; ++i) ranks.push_back(static_cast<int>(first + i * step));
  });
  return in.failed() ? std::nullopt : std::optional(ranks);
}

PackedRanks pack(const std::vector<int>& ranks) {
  PackedRanks packed;
  const auto put = [&](uint64_t number) {
    std::array<uint8_t, format::max_varint_size> bytes{};
    packed.append(bytes.data(), format::put(bytes.data(), number));
  };
  put(ranks.size());
  for (size_t first = 0, end = 1; first < ranks.size(); first = end++) {
    while (end < ranks.size() && ranks[end] == ranks[end - 1] + 1) ++end;
    for (const uint64_t field : {format::zigzag(ranks[first]), format::zigzag(1), end - first}) put(field);
  }
  return packed;
}

Definitions read_definitions(const ProcessLog& process, std::span<const uint8_t> log) {
  std::vector<uint8_t> bytes;
  if (const auto stream = process.streams.find(0); stream != process.streams.end()) {
    read_stream(stream->second, log, [&](std::span<const uint8_t> piece) {
      bytes.insert(bytes.end(), piece.begin(), piece.end());
      return true;
    });
  }
  Definitions all;
  for (ByteReader in(bytes); !in.at_end();) {
    const uint64_t type = in.number();
    ByteReader fields(in.bytes(in.number()));
    if (in.failed()) break;
    read_record(type, fields, all);
    if (fields.failed()) break;
  }
  for (const auto& [ticks, monotonic, realtime] : process.clocks)
    if (!all.readings.empty() && ticks > all.readings.back().ticks)
      all.readings.push_back({ticks, monotonic, realtime});
  return all;
}

}  // namespace rankscope::logs
