#include "trace/logs/samples.hpp"

#include <fmt/core.h>

#include <bitset>

#include "base/sharing.hpp"
#include "format/mesh_records.hpp"
#include "format/varint.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {
namespace {

struct CounterMeaning {
  std::string_view name;
  std::string_view unit;
  double steps_per_unit = 1;
  bool accumulates = true;
};

/// By `format::Counter`, from 1.
constexpr auto counter_meanings = std::to_array<CounterMeaning>({
    {"descheduled", "s", 1e9},
    {resources::usage::minor_faults, ""},
    {resources::usage::major_faults, ""},
    {resources::usage::resident, "bytes", 1, false},
    {resources::usage::storage_read, "bytes"},
    {resources::usage::storage_written, "bytes"},
    {resources::usage::voluntary_switches, ""},
    {resources::usage::involuntary_switches, ""},
    {resources::usage::user_time, "s", 1e6},
    {resources::usage::system_time, "s", 1e6},
    {resources::usage::system_minor_faults, ""},
    {resources::usage::system_major_faults, ""},
    {resources::usage::lost_minor_faults, ""},
    {resources::usage::lost_major_faults, ""},
});

void add_pauses(Rank& rank, const logs::Definitions& process, const TickScale& scale) {
  bool is_paused = false;
  for (const auto& [pauses, ticks] : process.pauses) {
    if (pauses == std::exchange(is_paused, pauses)) continue;
    const Time earliest = rank.pauses.empty() ? INT64_MIN
                          : pauses            ? rank.pauses.back().end
                                              : rank.pauses.back().begin;
    const Time time = std::max(scale.time(ticks), earliest);
    if (pauses)
      rank.pauses.push_back({time, std::max(time, rank.last_seen)});
    else
      rank.pauses.back().end = time;
  }
}

}  // namespace

std::map<uint64_t, uint32_t> thread_numbers(const logs::Process& process) {
  std::map<uint64_t, uint32_t> numbers;
  uint32_t number = 0;
  for (const uint32_t stream : call_streams(process)) {
    if (const auto id = process.definitions.thread_ids.find(stream);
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

RawStream raw_stream_of(const logs::Process& process, const logs::Stream& stream) {
  RawStream raw_stream{.content = static_cast<uint16_t>(stream.content)};
  raw_stream.bytes.reserve(stream.size + stream.tail.size());
  logs::read_stream(stream, MappedFile(process.log.file).bytes(), [&](std::span<const uint8_t> run) {
    raw_stream.bytes.resize(raw_stream.bytes.size() + run.size());
    std::ranges::copy(run, raw_stream.bytes.end() - run.size());
    return true;
  });
  return raw_stream;
}

uint64_t decode_samples(Rank& rank, const logs::Process& process, const ProcessNames& names) {
  const auto stream = std::ranges::find(process.log.streams, format::Content::samples,
                                        [](const auto& entry) { return entry.second.content; });
  if (stream == process.log.streams.end()) return 0;
  std::map<uint64_t, uint32_t> threads = thread_numbers(process);
  uint64_t ticks = 0;
  uint64_t lost = 0;
  logs::read_stream(
      stream->second, MappedFile(process.log.file).bytes(), [&](std::span<const uint8_t> bytes) {
        format::ByteReader in(bytes);
        while (!in.at_end()) {
          const auto record = static_cast<format::SampleRecord>(in.number());
          const Time time = names.scale.time(ticks += in.signed_number());
          const uint64_t subject = in.number();
          const uint64_t value = in.number();
          if (in.failed()) break;
          if (record == format::SampleRecord::lost) lost += value;
          if (record == format::SampleRecord::reading && subject - 1 < counter_meanings.size())
            rank.readings.push_back(
                {time, static_cast<double>(value) / counter_meanings[subject - 1].steps_per_unit,
                 MetricId(subject)});
          if (record == format::SampleRecord::sample && value > 0 && value < names.code.frames.size())
            rank.samples.push_back(
                {time, names.code.frames[value],
                 threads.try_emplace(subject, rank.threads.size() + threads.size()).first->second});
        }
        return !in.failed();
      });
  std::ranges::stable_sort(rank.samples, {},
                           [](const Sample& sample) { return std::pair(sample.thread, sample.time); });
  std::ranges::stable_sort(rank.readings, {}, &Reading::time);
  return lost;
}

void name_counters(Trace& trace, Catalogue& catalogue) {
  const auto by_rank = share_out(trace.ranks.size(), [&](size_t rank) {
    std::bitset<counter_meanings.size()> is_used = 1;
    for (const Reading& reading : trace.ranks[rank].readings) is_used[reading.metric - 1] = true;
    return is_used;
  });
  std::array<MetricId, counter_meanings.size()> metrics;
  for (size_t i = 0; i < metrics.size(); ++i)
    if (const CounterMeaning& meaning = counter_meanings[i];
        std::ranges::any_of(by_rank, [&](auto is_used) -> bool { return is_used[i]; }))
      metrics[i] =
          catalogue.metric({std::string(meaning.name), std::string(meaning.unit), meaning.accumulates});
  for_own_share(trace.ranks.size(), [&](size_t rank) {
    for (Reading& reading : trace.ranks[rank].readings) reading.metric = metrics[reading.metric - 1];
  });
}

void add_mesh_raw_stream(Rank& rank, const logs::Process& process, const TickScale& scale) {
  const auto stream = std::ranges::find(process.log.streams, format::Content::mesh,
                                        [](const auto& entry) { return entry.second.content; });
  if (stream == process.log.streams.end()) return;
  RawStream raw_stream = raw_stream_of(process, stream->second);
  size_t whole = 0;
  for (format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()}); !in.at_end();) {
    const uint64_t type = in.number();
    format::ByteReader fields(in.bytes(in.number()));
    if (in.failed() || type != static_cast<uint64_t>(format::MeshRecord::step)) continue;
    const Time begin = scale.time(fields.number());
    const Time end = scale.time(fields.number());
    if (fields.failed()) break;
    raw_stream.times.push_back(begin);
    raw_stream.times.push_back(std::max(begin, end));
    whole = raw_stream.bytes.size() - in.remaining();
  }
  raw_stream.bytes.resize(whole);
  if (whole > 0) rank.raw_streams.push_back(std::move(raw_stream));
}

std::string add_phases(Catalogue& catalogue, Rank& rank, const logs::Definitions& process,
                       const ProcessNames& names, const std::vector<PhaseMark>& marks) {
  add_pauses(rank, process, names.scale);
  constexpr size_t deepest = 64;
  std::string warning;
  const auto warn = [&](const PhaseMark& mark, std::string_view problem) {
    if (warning.empty())
      warning = fmt::format("on rank {}, phase '{}' {}", names.rank, process.names[mark.name], problem);
  };
  std::map<uint32_t, std::vector<std::pair<uint64_t, size_t>>> open_by_thread;  // name and visit
  for (const PhaseMark& mark : marks) {
    if (mark.name >= process.names.size()) continue;
    auto& open = open_by_thread[mark.thread];
    if (mark.begins && open.size() == deepest) {
      warn(mark, fmt::format("nests more than {} deep and is left out; is an end missing?", deepest));
    } else if (mark.begins) {
      const PhaseId parent = open.empty() ? PhaseId() : rank.phases[open.back().second].phase;
      open.emplace_back(mark.name, rank.phases.size());
      rank.phases.push_back({{mark.time, std::max(mark.time, rank.last_seen)},
                             catalogue.phase(parent, process.names[mark.name]),
                             mark.thread});
    } else {
      const auto ended = std::find_if(open.rbegin(), open.rend(),
                                      [&](const auto& visit) { return visit.first == mark.name; });
      if (ended == open.rend())
        warn(mark, "ends without having begun");
      else if (ended != open.rbegin())
        warn(mark, "ends before a phase within it, which is ended too");
      for (auto count = ended == open.rend() ? 0 : ended - open.rbegin() + 1; count > 0;
           --count, open.pop_back())
        rank.phases[open.back().second].interval.end = mark.time;
    }
  }
  std::ranges::stable_sort(rank.phases, {}, [](const PhaseVisit& visit) { return visit.interval.begin; });
  return warning;
}

}  // namespace rankscope
