#include "recorder/mesh/misuse.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace rankscope::recorder::mesh {
namespace {

struct Misuse {
  const char* kind;
  uint64_t count;
  std::array<char, 256> sentence;
};

Mutex misuse_mutex;
List<Misuse> misuses;

}  // namespace

void misuse(const char* format, ...) {
  const KeepErrno keep;
  const Lock lock(misuse_mutex);
  if (Misuse* known = std::ranges::find(misuses, format, &Misuse::kind); known != misuses.end()) {
    ++known->count;
    return;
  }
  Misuse first{format, 1};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(first.sentence.data(), first.sentence.size(), format, arguments);
  va_end(arguments);
  misuses.push(first);
}

void write_misuses(Bytes& out) {
  const Lock lock(misuse_mutex);
  static Bytes fields;
  for (const Misuse& kind : misuses)
    out.record(format::MeshRecord::misuse, fields.start().number(kind.count).text(kind.sentence.data()));
  misuses.clear();
}

}  // namespace rankscope::recorder::mesh
