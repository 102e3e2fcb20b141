#include "recorder/sampling/event_source.hpp"

#include <unistd.h>

#include <utility>

#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

/// Enough to get out of the C library.
constexpr uint32_t event_stack_size = 2048;

}  // namespace

bool EventSource::start(int thread, const format::EventCounter& event, uint64_t rate) {
  perf_event_attr attr = software_event(event.config, rate);
  attr.type = event.type;
  attr.freq = 1;
  attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_READ;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  ask_for_stack(attr, event_stack_size);
  const int descriptor = open_perf_event(attr, thread);
  if (descriptor < 0) return false;
  // A sample that finds no room loses nothing, since the next one has the whole count.
  buffer_.map(descriptor, std::max<size_t>(size_t{32} * 1024, getpagesize()));
  const KeepErrno keep;
  close(descriptor);
  return buffer_.is_mapped();
}

void EventSource::drain(int thread, size_t counter, Sink sink) {
  std::array<uint8_t, event_stack_size + 256> room;
  buffer_.drain(room, [&](const PerfBuffer::Record& record) {
    if (record.type != PERF_RECORD_SAMPLE) return;
    format::ByteReader in(record.fields);
    Snapshot snapshot;
    snapshot.instruction = in.fixed();
    snapshot.monotonic = in.fixed();
    const auto growth = [&](uint64_t& last) {
      const uint64_t now = std::max(in.fixed(), last);
      return static_cast<double>(now - std::exchange(last, now));
    };
    const double step = growth(count_);
    const double enabled = growth(enabled_ns_);
    const double running = growth(running_ns_);
    read_stack(in, snapshot);
    // While other events had its place in the processor, it is taken to have gone on at the same pace.
    sink(thread, counter, static_cast<uint64_t>(running > 0 ? step * (enabled / running) : step), snapshot);
  });
}

}  // namespace rankscope::recorder
