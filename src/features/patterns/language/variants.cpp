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

/// Looks for a wanted variant on one size after another, and keeps the most telling reason for finding none.
class ExampleSearch {
 public:
  explicit ExampleSearch(const Wanted& wanted)
      : wanted_(wanted), definition_(*wanted.pattern->definition), interpreter_(*wanted.pattern, anything_) {}

  std::optional<Built> on(int size) {
    Choices choices;
    do {
      if (!interpreter_.run(size, 0, choices)) {
        if (!differs(choices)) note({.refusal = interpreter_.refusal()}, size);
        continue;
      }
      if (differs(choices)) continue;
      Attempt attempt = build(interpreter_, definition_, size, choices);
      if (!attempt.built)
        note(attempt, size);
      else if (wanted_.accepts(size, attempt.built->variant.parameters))
        return std::move(attempt.built);
      else
        unwanted_ = true;
    } while (choices.advance());
    return std::nullopt;
  }

  bool met_unpaired() const { return ran_; }

  [[noreturn]] void fail() const {
    const std::string& name = wanted_.pattern->name;
    if (!refusal_.definition || (unwanted_ && !ran_ && !wanted_.size))
      throw Error("'{}' has no variant with {}{}", name, printable(show_parameters(wanted_.parameters)),
                  wanted_.size ? " on " + show_count(*wanted_.size, "rank") : "");
    std::string cause =
        fmt::format("'{}' does not work on {}: {}", name, show_count(size_, "rank"), refusal_.cause);
    if (refusal_.peer != nothing)
      cause += fmt::format(" (me = {}, peer = {})", refusal_.place, refusal_.peer);
    refusal_.definition->source->fail(refusal_.at, cause);
  }

 private:
  /// Whether a parameter that is chosen by now has an unwanted value. This spares building most variants.
  bool differs(const Choices& choices) {
    if (wanted_.parameters.empty()) return false;
    const std::vector<Parameter> found = variant_of(interpreter_, choices).parameters;
    const bool result = std::ranges::any_of(wanted_.parameters, [&](const Parameter& each) {
      return std::ranges::count(found, each.name, &Parameter::name) != 0 && !has_value(found, each);
    });
    unwanted_ |= result;
    return result;
  }

  void note(const Attempt& attempt, int size) {
    if (refusal_.definition && (ran_ || !attempt.ran)) return;
    refusal_ = attempt.refusal;
    ran_ = attempt.ran;
    size_ = size;
  }

  const Wanted& wanted_;
  const Definition& definition_;
  const Possible anything_;
  Interpreter interpreter_;
  Refusal refusal_;
  int size_ = 0;
  bool ran_ = false, unwanted_ = false;
};

/// The number of places in a wanted `shape`.
std::optional<int> size_of_shape(const Wanted& wanted) {
  const auto shape = std::ranges::find(wanted.parameters, "shape", &Parameter::name);
  if (shape == wanted.parameters.end()) return std::nullopt;
  int size = 1;
  for (const int extent : parse_shape(shape->value))
    if (__builtin_mul_overflow(size, extent, &size)) return std::nullopt;
  return size > 1 ? std::optional(size) : std::nullopt;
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
  ExampleSearch search(wanted);
  std::optional<Built> built;
  if (const std::optional<int> size = wanted.size ? wanted.size : size_of_shape(wanted))
    built = search.on(*size);
  if (!wanted.size) {
    for (int size = 4; !built && size <= (search.met_unpaired() ? largest_unpaired_example : largest_example);
         ++size)
      built = search.on(size);
    if (!built) built = search.on(2);
    if (!built) built = search.on(3);
  }
  if (!built) search.fail();
  return std::move(*built);
}

}  // namespace rankscope::patterns
