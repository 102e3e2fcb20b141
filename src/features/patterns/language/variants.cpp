// Goes through the variants of a pattern, by running it again for each combination of its choices.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/patterns/language/interpreter.hpp"

namespace rankscope::patterns {
namespace {

constexpr int most_sampled = 64;
constexpr size_t most_variants = 200'000;
constexpr int largest_example = 1024;
constexpr int largest_unpaired_example = 32;

// What these cost in the interpreter's steps. They also bound the memory that results take.
constexpr int64_t steps_per_node = 12, steps_per_place = 12, steps_per_choice = 40;

Variant variant_of(Interpreter& interpreter, const Choices& choices) {
  interpreter.spend(steps_per_choice * (choices.size() + 1));
  return choices.variant();
}

/// None if the choices are ruled out.
std::optional<int64_t> sampled_weight(Interpreter& interpreter, int size, Choices& choices) {
  const int count = std::min(size, most_sampled);
  int64_t weight = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!interpreter.run(size, count == size ? i : i * (size - 1) / (count - 1), choices))
      return std::nullopt;
    weight += interpreter.weight();
  }
  return weight * size / count;
}

struct Attempt {
  std::optional<Built> built;
  Refusal refusal;
  bool ran = false;  ///< on all places, so that only linking can have failed
};

Attempt build(Interpreter& interpreter, const Definition& definition, int size, Choices& choices) {
  Draft draft;
  int64_t weight = 0;
  for (int place = 0; place < size; ++place) {
    const int64_t nodes = draft.nodes;
    const bool ran = interpreter.run(size, place, choices, &draft);
    interpreter.spend(steps_per_place + steps_per_node * (draft.nodes - nodes));
    if (!ran) return {.refusal = interpreter.refusal()};
    weight += interpreter.weight();
  }

  Attempt attempt{.ran = !draft.events.empty()};
  std::optional<Reference> reference = link(std::move(draft), attempt.refusal);
  if (!reference) return attempt;
  if (weight == 0) {
    attempt.refusal = {&definition, definition.at, "it has no message or collective that is sure to occur"};
    return attempt;
  }
  attempt.built = {variant_of(interpreter, choices), std::move(*reference)};
  attempt.built->variant.weight = weight;
  return attempt;
}

/// In the order in which they are tried; a wanted `shape` tells the first.
std::vector<int> example_sizes(const Wanted& wanted) {
  if (wanted.size) return {*wanted.size};
  std::vector<int> sizes;
  for (const auto& [name, value] : wanted.parameters) {
    int64_t size = 1;
    for (const int extent : parse_shape(value)) size = std::min<int64_t>(size * extent, INT32_MAX);
    if (name == "shape" && size > 1 && size < INT32_MAX) sizes.push_back(size);
  }
  for (int size = 4; size <= largest_example; ++size) sizes.push_back(size);
  sizes.insert(sizes.end(), {2, 3});
  return sizes;
}

/// Whether a parameter that is chosen by now has an unwanted value. This spares building most variants.
bool differs(const Wanted& wanted, const std::vector<Parameter>& found) {
  return std::ranges::any_of(wanted.parameters, [&](const Parameter& each) {
    return std::ranges::count(found, each.name, &Parameter::name) != 0 && !has_value(found, each);
  });
}

}  // namespace

std::vector<Variant> find_variants(const Pattern& pattern, int size, const Possible& possible) {
  std::vector<Variant> variants;
  if (size < 1) return variants;
  const Definition& definition = *pattern.definition;
  Interpreter interpreter(pattern, possible);
  Choices choices;
  do {
    const std::optional<int64_t> weight = sampled_weight(interpreter, size, choices);
    if (!weight) continue;
    if (variants.size() == most_variants)
      definition.source->fail(definition.at,
                              fmt::format("'{}' has more than {} variants on {}; narrow its parameters",
                                          pattern.name, show_count(most_variants), show_count(size, "rank")));
    variants.push_back(variant_of(interpreter, choices));
    variants.back().weight = *weight;
  } while (choices.advance());
  return variants;
}

std::vector<Built> build_references(const Pattern& pattern, int size, const Variant& variant,
                                    const Possible& possible) {
  std::vector<Built> references;
  if (size < 1) return references;
  Interpreter interpreter(pattern, possible);
  Choices choices(variant);
  do {
    Attempt attempt = build(interpreter, *pattern.definition, size, choices);
    if (attempt.built) references.push_back(std::move(*attempt.built));
  } while (choices.advance());
  return references;
}

Built build_example(const Wanted& wanted) {
  const Possible anything;
  Interpreter interpreter(*wanted.pattern, anything);
  Attempt telling;  // the best reason for finding none
  int telling_size = 0;
  bool met_unwanted = false;
  for (const int size : example_sizes(wanted)) {
    Choices choices;
    for (bool more = !telling.ran || size <= largest_unpaired_example; more; more = choices.advance()) {
      const bool ran = interpreter.run(size, 0, choices);
      if (!wanted.parameters.empty() && differs(wanted, variant_of(interpreter, choices).parameters)) {
        met_unwanted = true;
        continue;
      }
      Attempt attempt = ran ? build(interpreter, *wanted.pattern->definition, size, choices)
                            : Attempt{.refusal = interpreter.refusal()};
      if (attempt.built && wanted.accepts(size, attempt.built->variant.parameters))
        return std::move(*attempt.built);
      met_unwanted |= attempt.built.has_value();
      if (!attempt.built && (telling_size == 0 || (attempt.ran && !telling.ran)))
        std::tie(telling, telling_size) = std::pair(attempt, size);
    }
  }
  const std::string& name = wanted.pattern->name;
  if (telling_size == 0 || (met_unwanted && !telling.ran && !wanted.size))
    throw Error("'{}' has no variant with {}{}", name, printable(show_parameters(wanted.parameters)),
                wanted.size ? " on " + show_count(*wanted.size, "rank") : "");
  const auto& [definition, at, cause, place, peer] = telling.refusal;
  definition->source->fail(
      at, fmt::format("'{}' does not work on {}: {}{}", name, show_count(telling_size, "rank"), cause,
                      peer == nothing ? "" : fmt::format(" (me = {}, peer = {})", place, peer)));
}

}  // namespace rankscope::patterns
