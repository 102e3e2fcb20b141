#include "recorder/sampling/perf_source.hpp"

#include <unistd.h>

#include <array>

namespace rankscope::recorder {
namespace {

Snapshot parse_sample(format::ByteReader in) {
  Snapshot snapshot;
  snapshot.instruction = in.fixed();
  snapshot.monotonic = in.fixed();
  read_stack(in, snapshot);
  return snapshot;
}

}  // namespace

bool PerfSource::start(int thread, uint64_t period_ns) {
  constexpr size_t size = size_t{512} * 1024;  // what every user may lock for each core
  return start(thread, software_event(PERF_COUNT_SW_CPU_CLOCK, period_ns), snapshot_stack_size, size);
}

bool PerfSource::start(int thread, perf_event_attr attr, size_t stack_size, size_t buffer_size) {
  attr.sample_type |= PERF_SAMPLE_IP;
  ask_for_stack(attr, stack_size);
  const int event = open_perf_event(attr, thread);
  if (event < 0) return false;
  buffer_.map(event, buffer_size);
  close(event);
  return is_started();
}

uint64_t PerfSource::drain(int thread, SnapshotSink sink) {
  static std::array<uint8_t, UINT16_MAX> room;  // one thread drains at a time
  uint64_t lost = 0;
  buffer_.drain(room, [&](const PerfBuffer::Record& record) {
    format::ByteReader fields(record.fields);
    if (record.type == PERF_RECORD_SAMPLE) sink(thread, parse_sample(fields));
    if (record.type == PERF_RECORD_LOST && !fields.bytes(sizeof(uint64_t)).empty()) lost += fields.fixed();
  });
  return lost;
}

}  // namespace rankscope::recorder
