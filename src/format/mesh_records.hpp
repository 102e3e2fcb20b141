// The records of a mesh stream. Each is (type, length, fields), so that readers can skip what they do not
// know, and fields may be added at the end. Numbers are varints, and reals are 32-bit floats. A step's
// records count only once its `step` record is there. docs/trace-format.md has more.
#pragma once

#include <cstdint>

namespace rankscope::format {

/// A rank's elements have *slots*: the nth `element` record of a stream makes slot n. Slots are not reused.
enum class MeshRecord : uint8_t {
  /// id, dimensions (0: no position), flags, migration bytes, corners, then reals: with 0 corners the centre
  /// and the extent, else the points. It replaces the rank's earlier slot with that id, and its neighbours.
  element = 1,
  neighbours = 2,  ///< slot, count, then for each: its id less the element's (zigzag), and bytes
  remove = 3,      ///< slot; it is gone, or on another rank
  refine = 4,      ///< parent's id, count, children's ids
  coarsen = 5,     ///< parent's id, count, children's ids
  metric = 6,      ///< number, name (length and bytes); 0 is "time"
  costs = 7,       ///< metric, how many of the rank's live slots to skip, count, reals: in the slots' order
  step = 8,        ///< begin and end in ticks (two of `RawStream::times`, if it has any), the step's number
  misuse = 9,      ///< how many times, a sentence (length and bytes) that names the first element
  /// The costs of an element that left the rank in this step: its id, 1 + its slot or 0, then pairs of a
  /// metric
  /// and a real. It comes before the slot is removed.
  departed = 10,
  /// The rank let go of an element that it had not described: id, and a verb (length and bytes) that says
  /// how.
  /// That is right if the element came from another rank in this step.
  claim = 11,
};

constexpr uint64_t pinned_element = 1;  ///< a flag: it may not migrate
constexpr uint64_t wide_element = 2;    ///< a flag: its reals have 64 bits

/// Does a position need that?
inline bool is_wide(double value) { return static_cast<double>(static_cast<float>(value)) != value; }

}  // namespace rankscope::format
