#include "recorder/mesh/output.hpp"

#include "recorder/core/process.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/mesh/records.hpp"

namespace rankscope::recorder::mesh {
namespace {

constexpr size_t most_early_bytes = size_t{256} << 20;

Mutex output_mutex;
Stream step_stream;
bool has_stream;
Bytes early_steps;

/// In pieces, since a step may be larger than the ring. Readers drop a step whose end is missing.
void copy_to_stream(std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
  has_stream = has_stream || step_stream.open(process_id(), format::Content::mesh) || abandon();
  while (has_stream && !bytes.empty()) {
    const size_t size = std::min(bytes.size(), format::slot_capacity / 4);
    step_stream.advance(std::copy_n(bytes.data(), size, step_stream.reserve(size)));
    step_stream.settle();
    bytes = bytes.subspan(size);
  }
}

void copy_early_steps() {
  copy_to_stream(early_steps);
  early_steps.release();
}

}  // namespace

void write_step(std::span<const uint8_t> records) {
  const Lock lock(output_mutex);
  if (!is_recording()) {
    if (early_steps.size() < most_early_bytes)
      early_steps.append(records);
    else
      abandon();
    return;
  }
  copy_early_steps();
  copy_to_stream(records);
  if (stage == Stage::exiting) step_stream.drain();
}

void drain_steps() {
  const Lock lock(output_mutex);
  if (is_recording()) copy_early_steps();
  step_stream.drain();
}

}  // namespace rankscope::recorder::mesh
