#include "recorder/core/definitions.hpp"

#include "format/varint.hpp"
#include "recorder/core/stream.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
Stream stream;
Room<uint8_t> fields;

}  // namespace

bool open_definitions(uint64_t process) { return stream.open(process, format::Content::definitions); }
void reserve_definitions() {
  const Lock lock(mutex);
  fields.reserve(8192);
}
void drain_definitions() { stream.drain(); }
void note_alive(uint64_t ticks) { stream.note_alive(ticks); }

void note_progress(uint64_t completed_calls) { stream.set_calls(completed_calls); }

Define::Define(format::Definition type) : lock_(mutex), type_(type) {}

Define::~Define() {
  if (!whole_) return;
  uint8_t* head = stream.reserve(2 * format::max_varint_size);
  stream.advance(format::put(format::put(head, static_cast<uint64_t>(type_)), size_));
  // A list of members can be larger than the slot.
  constexpr size_t largest_piece = 4096;
  for (size_t done = 0; done < size_; done += largest_piece) {
    const size_t piece = std::min(largest_piece, size_ - done);
    stream.advance(std::copy_n(fields.data() + done, piece, stream.reserve(piece)));
  }
  stream.settle();
}

void Define::append(const void* bytes, size_t size) {
  uint8_t* room = fields.reserve(size_ + size);
  whole_ = whole_ && room != nullptr;
  if (!whole_) return;
  std::copy_n(static_cast<const uint8_t*>(bytes), size, room + size_);
  size_ += size;
}

Define& Define::number(uint64_t value) {
  std::array<uint8_t, format::max_varint_size> bytes{};
  append(bytes.data(), format::put(bytes.data(), value) - bytes.data());
  return *this;
}

Define& Define::signed_number(int64_t value) { return number(format::zigzag(value)); }

Define& Define::text(std::string_view value) {
  number(value.size()).append(value.data(), value.size());
  return *this;
}

Define& Define::ranks(std::span<const int> values) {
  number(values.size());
  for (size_t first = 0, end = 0; first < values.size(); first = end) {
    end = first + 1;
    const int step = end < values.size() ? values[end] - values[first] : 0;
    while (end < values.size() && values[end] - values[end - 1] == step) ++end;
    signed_number(values[first]).signed_number(step).number(end - first);
  }
  return *this;
}

}  // namespace rankscope::recorder
