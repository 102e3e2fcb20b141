// A process's stream of probes, kept in its rank for features/probes/hits.hpp to read.
#include <fmt/core.h>

#include <functional>

#include "base/text.hpp"
#include "features/probes/feature.hpp"
#include "features/probes/hits.hpp"
#include "format/probe_records.hpp"
#include "trace/logs/stream_decoder.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

void append_thread_numbers(RawStream& raw_stream, const std::map<uint64_t, uint32_t>& numbers) {
  std::string records;
  for (const auto& [id, number] : numbers) {
    std::string fields;
    format::append_number(fields, id);
    format::append_number(fields, number);
    format::append_number(records, static_cast<uint64_t>(format::ProbeRecordType::thread));
    format::append_text(records, fields);
  }
  raw_stream.bytes.resize(raw_stream.bytes.size() + records.size());
  std::ranges::copy(records, raw_stream.bytes.end() - records.size());
}

/// Stretches that follow each other closely become one row, since a call that waited cannot lie between them.
void add_probe_times(Rank& rank, const std::map<uint32_t, std::vector<Interval>>& by_thread) {
  constexpr Time longest_gap = 10'000;
  for (const auto& [thread, stretches] : by_thread)
    for (auto first = stretches.begin(), next = first; first != stretches.end(); first = next) {
      Interval row{first == stretches.begin() ? first->begin : std::max(first->begin, first[-1].end),
                   first->end};
      Time own = 0;
      for (; next != stretches.end() && next->begin - row.end <= longest_gap; ++next) {
        own += next->length();
        row.end = std::max(row.end, next->end);
      }
      if (row.length() > 0 && thread < rank.threads.size())
        resources::add_timed_row(
            rank,
            resources::ProbeTime{static_cast<float>(std::min(1.0, seconds(own) / seconds(row.length()))),
                                 thread},
            row);
    }
}

void warn_of_probe_times(Trace& trace) {
  Time most = 0;
  for (const Rank& rank : trace.ranks)
    for (size_t thread = 0; thread < rank.threads.size(); ++thread)
      most = std::max(
          most, resources::time_in_probes(rank, thread, {0, INT64_MAX}, std::mem_fn(&Interval::length)));
  if (most > std::max<Time>(10'000'000, trace.duration / 20))
    trace.warnings.push_back(
        fmt::format("probes took up to {} of a thread's time. That is not counted as the program's "
                    "computation, but it made "
                    "the run longer, and others may have waited for it",
                    show_seconds(seconds(most))));
}

}  // namespace

void add_probes_stream(Decoding& decoding) {
  Rank& rank = decoding.rank;
  const logs::Process& process = decoding.process;
  using format::ProbeRecordType;
  const logs::Stream* stream = find_stream(process, format::Content::probes);
  if (stream == nullptr) return;
  RawStream raw_stream = raw_stream_of(process, *stream);
  raw_stream.content = resources::probes_content;
  std::map<uint64_t, uint32_t> threads = thread_numbers(process);
  auto next_thread = static_cast<uint32_t>(std::max(rank.threads.size(), threads.size()));
  std::map<uint32_t, std::vector<Interval>> own_times;
  size_t whole = 0;
  for (format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()}); !in.at_end();
       whole = raw_stream.bytes.size() - in.remaining()) {
    const auto type = static_cast<ProbeRecordType>(in.number());
    format::ByteReader fields(in.bytes(in.number()));
    if (in.failed()) break;
    decoding.unknown_records += type > ProbeRecordType::own_time ? 1 : 0;
    if (!format::is_hit(type) && type != ProbeRecordType::own_time) continue;
    fields.number();
    const auto [thread, is_new] = threads.try_emplace(fields.number(), next_thread);
    next_thread += is_new ? 1 : 0;
    if (type == ProbeRecordType::own_time) {
      const uint64_t end = fields.number();
      own_times[thread->second].push_back(
          {decoding.names.scale.time(end - fields.number()), decoding.names.scale.time(end)});
      continue;
    }
    fields.number();
    const uint64_t begin = fields.number();
    const Time first = decoding.names.scale.time(begin);
    raw_stream.times.push_back(first);
    raw_stream.times.push_back(std::max(first, decoding.names.scale.time(begin + fields.number())));
  }
  if (rank.threads.empty()) rank.last_seen = last_seen(process, decoding.names.scale);
  for (const Time time : raw_stream.times) rank.last_seen = std::max(rank.last_seen, time);
  raw_stream.bytes.resize(whole);
  append_thread_numbers(raw_stream, threads);
  rank.raw_streams.push_back(std::move(raw_stream));
  add_probe_times(rank, own_times);
}

void warn_of_probe_problems(Trace& trace) {
  warn_of_probe_times(trace);
  for (const resources::Probe& probe : resources::read_probes(trace, resources::ProbeDetail::tallies)) {
    std::map<std::string, int64_t> ranks;
    for (const resources::ProbeTally& tally : probe.tallies)
      if (!tally.problem.empty()) ++ranks[tally.problem];
    for (const auto& [problem, count] : ranks)
      trace.warnings.push_back(
          fmt::format("probe {}, on {}: {}", probe.definition.name, show_count(count, "rank"), problem));
  }
}

}  // namespace rankscope
