// Patterns as people write them (docs/pattern-language.md), and their reference traces.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "features/patterns/language/reference.hpp"

namespace rankscope::patterns {

struct Definition;

struct Pattern {
  std::string name;
  std::string title;     ///< the name, if it has none
  std::string replaces;  ///< the MPI call that does the same, or ""
  std::string source;    ///< its own text, with the comment above it
  bool is_builtin = false;
  bool is_part = false;
  bool has_transfers = false;  ///< a `put` or `get` of its own
  std::shared_ptr<Definition> definition;
};

/// Patterns in the order of their text, the built-in ones first.
class Library {
 public:
  /// Only the built-in ones.
  Library();

  /// A pattern hides a built-in one of the same name. Errors give file, line, column and a caret.
  void add(const std::string& file, std::string_view text);

  const std::vector<Pattern>& patterns() const { return patterns_; }
  /// Throws, with the nearest name, if there is none.
  const Pattern& find(std::string_view name) const;

 private:
  std::vector<Pattern> patterns_;
};

struct Parameter {
  std::string name;
  std::string
      value;  ///< such as "3", "yes", "at once"; "4x4x2" for `shape`; "yes,no,no" for mixed `periodic`

  bool operator==(const Parameter&) const = default;
};

/// "shape=4x4x2, periodic=yes".
std::string show_parameters(const std::vector<Parameter>& parameters);

/// A pattern as options name it: `ring`, or `halo3d(shape=4x4x2, size=32)`.
struct Wanted {
  const Pattern* pattern = nullptr;
  std::optional<int> size;
  std::vector<Parameter> parameters;

  bool operator==(const Wanted&) const = default;
  bool accepts(int group_size, const std::vector<Parameter>& found) const;
};

/// Throws if the pattern or a parameter is unknown. `what` names the option.
Wanted parse_wanted(const Library& library, std::string_view text, std::string_view what);

/// One choice of a pattern's parameters and alternatives.
struct Variant {
  std::vector<std::pair<uint64_t, int64_t>> choices;  ///< what the interpreter needs to make it again
  std::vector<Parameter> parameters;                  ///< those that had to be found
  /// Sends and collectives outside blocks, summed over places. Exact for up to 64 places; past that it is
  /// scaled up from 64 of them, which are spread evenly and include the first and the last.
  int64_t weight = 0;
};

/// May a message from one place to another, with that condition, be in the trace? Asked for each send and
/// receive outside blocks as soon as it is met, so that a hopeless variant costs a few steps.
using Possible = std::function<bool(int source, int destination, const Condition&)>;

// These may run in parallel. They throw for a fault in the pattern, such as a division by zero, and when
// evaluation passes its bounds.

/// The variants that meet their `require`s, and are possible on the places that `weight` counts. In the order
/// in which the text gives the values, with the last parameter varying fastest.
std::vector<Variant> find_variants(const Pattern& pattern, int size, const Possible& possible);

struct Built {
  Variant variant;
  Reference reference;
};

/// The variant on all places. Several, if a choice shows only now. None if it is not possible, has no slot
/// outside blocks, or its sends and receives do not pair up.
std::vector<Built> build_references(const Pattern& pattern, int size, const Variant& variant,
                                    const Possible& possible);

/// The first variant that `wanted` accepts; without a size, on the smallest group of 4 or more (else of 2 or
/// 3) that has one. Throws with the reason if there is none, such as the send that no receive pairs with.
Built build_example(const Wanted& wanted);

/// "0 → 1 tag 7".
std::string label_of(const Reference& reference, const Slot& slot);

/// The reference graph as text, with a column for each place and arrows for messages.
std::string draw(const Reference& reference);

}  // namespace rankscope::patterns
