#include "trace/logs/samples.hpp"

#include <fmt/core.h>

#include <bitset>
#include <utility>

#include "base/sharing.hpp"
#include "format/varint.hpp"
#include "trace/logs/stream_decoder.hpp"
#include "trace/model/glimpses.hpp"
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

/// Until metrics are named, an event counter's readings have this plus its number.
constexpr uint32_t first_event = 256;

/// Makes running totals of the steps of event counters.
class EventTotals {
 public:
  void step(uint64_t counter, uint64_t amount) { pending_ = {counter, amount}; }

  void place(Rank& rank, const logs::Definitions& process, Time time, uint32_t thread, FrameId frame) {
    const auto step = std::exchange(pending_, std::nullopt);
    // A counter that failed on some thread would give too little.
    const auto counter = step ? process.sampling.counters.find(step->first) : process.sampling.counters.end();
    if (counter == process.sampling.counters.end() || !counter->second.second.empty() ||
        step->first >= first_event)
      return;
    double& total = totals_[{step->first, thread}] += static_cast<double>(step->second);
    rank.readings.push_back({time, total, MetricId(first_event + step->first), thread, frame});
  }

 private:
  std::optional<std::pair<uint64_t, uint64_t>> pending_;
  std::map<std::pair<uint64_t, uint32_t>, double> totals_;
};

}  // namespace

uint64_t decode_samples(Rank& rank, const logs::Process& process, const ProcessNames& names) {
  const logs::Stream* stream = find_stream(process, format::Content::samples);
  if (stream == nullptr) return 0;
  std::map<uint64_t, uint32_t> threads = thread_numbers(process);
  uint64_t ticks = 0;
  uint64_t lost = 0;
  EventTotals events;
  const auto thread_of = [&](uint64_t id) {
    return threads.try_emplace(id, rank.threads.size() + threads.size()).first->second;
  };
  logs::read_stream(*stream, MappedFile(process.log.file).bytes(), [&](std::span<const uint8_t> bytes) {
    format::ByteReader in(bytes);
    while (!in.at_end()) {
      const auto record = static_cast<format::SampleRecord>(in.number());
      const Time time = names.scale.time(ticks += in.signed_number());
      const uint64_t subject = in.number();
      const uint64_t value = in.number();
      if (in.failed()) break;
      if (record == format::SampleRecord::restart) ticks = subject;
      if (record == format::SampleRecord::lost) lost += value;
      using Kind = resources::Glimpse::Kind;
      if (const bool is_asleep = record == format::SampleRecord::asleep;
          (is_asleep || record == format::SampleRecord::faulting) && value > 0 &&
          value < names.code.frames.size())
        resources::add_timed_row(
            rank, resources::Glimpse{names.code.frames[value], is_asleep ? Kind::asleep : Kind::faulting},
            {time, time});
      if (record == format::SampleRecord::reading && subject - 1 < counter_meanings.size())
        rank.readings.push_back({time,
                                 static_cast<double>(value) / counter_meanings[subject - 1].steps_per_unit,
                                 MetricId(subject)});
      if (record == format::SampleRecord::sample && value < names.code.frames.size() &&
          names.code.sampled[value].exists())
        rank.samples.push_back({time, names.code.sampled[value], thread_of(subject)});
      if (record == format::SampleRecord::event_step) events.step(subject, value);
      if (record == format::SampleRecord::event_place && value < names.code.frames.size())
        events.place(rank, process.definitions, time, thread_of(subject), names.code.frames[value]);
    }
    return !in.failed();
  });
  std::ranges::stable_sort(rank.samples, {},
                           [](const Sample& sample) { return std::pair(sample.thread, sample.time); });
  std::ranges::stable_sort(rank.readings, {}, &Reading::time);
  return lost;
}

void name_counters(Trace& trace, Catalogue& catalogue, const logs::Job& job) {
  const auto by_rank = share_out(trace.ranks.size(), [&](size_t rank) {
    std::bitset<counter_meanings.size()> is_used = 1;
    for (const Reading& reading : trace.ranks[rank].readings)
      if (reading.metric < first_event) is_used[reading.metric - 1] = true;
    return is_used;
  });
  std::array<MetricId, counter_meanings.size()> metrics;
  for (size_t i = 0; i < metrics.size(); ++i)
    if (const CounterMeaning& meaning = counter_meanings[i];
        std::ranges::any_of(by_rank, [&](auto is_used) -> bool { return is_used[i]; }))
      metrics[i] =
          catalogue.metric({std::string(meaning.name), std::string(meaning.unit), meaning.accumulates});
  std::vector<std::map<uint64_t, MetricId>> events(trace.ranks.size());
  for (const auto& [rank, process] : job.ranks)
    for (const auto& [number, counter] : process.definitions.sampling.counters)
      if (counter.second.empty()) events[rank][number] = catalogue.metric({counter.first, "", true, true});
  for_own_share(trace.ranks.size(), [&](size_t rank) {
    for (Reading& reading : trace.ranks[rank].readings)
      reading.metric = reading.metric < first_event ? metrics[reading.metric - 1]
                                                    : events[rank].at(reading.metric - first_event);
  });
}

}  // namespace rankscope
