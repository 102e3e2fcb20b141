// Reads arbitrary bytes as a pattern file, and builds what it describes on a small group.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_pattern_parser
//   mkdir corpus && cp src/features/patterns/language/library.pattern corpus
//   build-fuzz/tests/fuzz_pattern_parser -max_total_time=60 corpus
#include <cstdlib>

#include "base/error.hpp"
#include "features/patterns/language/language.hpp"

namespace {

using namespace rankscope::patterns;

/// Nodes refer only to earlier ones, and each slot has all its ends.
bool is_sound(const Reference& reference) {
  std::vector<size_t> ends(reference.slots.size());
  for (const std::vector<Node>& nodes : reference.places) {
    for (int32_t i = 0; i < std::ssize(nodes); ++i) {
      if (nodes[i].after >= i || nodes[i].also >= i) return false;
      if (nodes[i].kind != Node::Kind::join) ++ends.at(nodes[i].slot);
    }
  }
  for (size_t i = 0; i < ends.size(); ++i)
    if (ends[i] != (reference.slots[i].source == nothing ? reference.places.size() : 2)) return false;
  return true;
}

void build(const Pattern& pattern, int size) {
  const Possible anything = [](int, int, const Condition&) { return true; };
  const std::vector<Variant> variants = find_variants(pattern, size, anything);
  if (variants.empty()) return;
  for (const Built& built : build_references(pattern, size, variants.back(), anything))
    if (!is_sound(built.reference)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Library builtin;
  Library library = builtin;
  try {
    library.add("fuzz.pattern", {reinterpret_cast<const char*>(data), size});
    for (const Pattern& pattern : library.patterns())
      if (!pattern.is_builtin) build(pattern, 2 + size % 8);
  } catch (const rankscope::Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
