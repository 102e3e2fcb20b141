#include "recorder/core/frames.hpp"

#include <cstring>

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

/// Bounds the memory. Past it the table starts afresh, and the log gets some frames a second time.
constexpr uint32_t most_remembered = 60'000;

Mutex mutex;
WordMap<uint32_t> numbers;
uint32_t last_number, remembered;

template <class AddFields>
uint32_t frame(const std::array<uint64_t, 3>& identity, const AddFields& add_fields) {
  const uint64_t key = XXH3_64bits(identity.data(), sizeof identity) | 1;
  const Lock lock(mutex);
  if (const uint32_t* known = numbers.find(key)) return *known;
  if (++remembered % most_remembered == 0) numbers.clear();
  numbers.set(key, ++last_number);
  add_fields(Define(format::Definition::frame).number(last_number).number(identity[0]));
  return last_number;
}

}  // namespace

uint32_t native_frame(uint32_t parent, CodeAddress place) {
  return frame({parent, place.module, place.offset},
               [&](Define& record) { record.number(place.module).number(place.offset); });
}

uint32_t unshared_frame(uint32_t parent, CodeAddress place) {
  const Lock lock(mutex);
  Define(format::Definition::frame)
      .number(++last_number)
      .number(parent)
      .number(place.module)
      .number(place.offset);
  return last_number;
}

uint32_t frame_of_stack(std::span<const uintptr_t> stack, uint32_t parent) {
  uint32_t innermost = parent;
  for (size_t depth = stack.size(); depth-- > 0;) {
    const CodeAddress place = find_in_modules(stack[depth]);
    innermost = native_frame(innermost, place.module != 0 ? place : CodeAddress());
  }
  return innermost;
}

uint32_t source_frame(uint32_t parent, const char* file, const char* function, int line) {
  const uint64_t names =
      XXH3_64bits_withSeed(file, std::strlen(file), XXH3_64bits(function, std::strlen(function)));
  return frame({parent, names, static_cast<uint64_t>(line)}, [&](Define& record) {
    record.number(0).number(0).text(file).text(function).number(std::max(line, 0));
  });
}

}  // namespace rankscope::recorder
