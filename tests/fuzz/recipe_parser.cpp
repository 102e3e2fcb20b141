// Reads arbitrary bytes as a recipe, writes it back, and applies it to a small run.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_recipe_parser
//   mkdir corpus && cp tests/fixtures/v1/table.recipe corpus
//   build-fuzz/tests/fuzz_recipe_parser -max_total_time=60 corpus
#include <cstdlib>

#include "base/error.hpp"
#include "engine/sequences/recipe.hpp"

namespace {

using namespace rankscope::sequences;

Sequences small_table() {
  Sequences table{.states = {{"think"}, {"left"}, {"right"}, {"eat"}}};
  for (const std::string name : {"p0", "p1", "the waiter"}) {
    Sequence& sequence = table.entities.emplace_back(Sequence{name});
    for (size_t i = 0; i < 60; ++i, sequence.end += 100'000'000 * std::ssize(table.entities))
      sequence.add(sequence.end, i == 50 ? StateId() : StateId(i % 4));
  }
  return table;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string text;
  try {
    text = recipe_text(parse_recipe("fuzz.recipe", {reinterpret_cast<const char*>(data), size}));
  } catch (const rankscope::Error&) {
    return 0;  // a clear refusal is a right answer
  }
  const Recipe recipe = parse_recipe("written.recipe", text);
  if (recipe_text(recipe) != text) std::abort();
  try {
    std::vector<std::string> notes;
    for (const Sequence& sequence : apply(recipe, small_table(), notes).entities)
      for (size_t i = 0; i < sequence.visits.size(); ++i)
        if (sequence.holding(i) < 0) std::abort();
  } catch (const rankscope::Error&) {
    return 0;
  }
  return 0;
}
