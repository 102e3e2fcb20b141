#include "engine/tiles/matrix.hpp"

#include "base/parallel.hpp"
#include "engine/chosen_operations.hpp"

namespace rankscope {
namespace {

/// Fills the rank's own row in both: `out` is by sender, and `in` by receiver.
void add_rank(const Scene& scene, const Selection& selection, int number, Matrix& out, Matrix& in) {
  const auto cell = [&](int peer) { return number / out.block * out.size + peer / out.block; };
  const Rank& rank = scene.trace.ranks[number];
  const bool is_selected = selection.has_rank(number);
  for (const Op& op : rank.ops) {
    const Envelope& envelope = rank.envelope(op);
    const bool is_transfer = envelope.is_transfer();
    if ((!is_transfer && (envelope.kind != OpKind::send || !envelope.is_message())) ||
        (!is_selected && !selection.has_rank(envelope.peer)) ||
        !selection.contains(number, rank.calls[op.post].enter) ||
        !passes_filter(scene.trace, selection, rank, op))
      continue;
    ++(is_transfer && envelope.bytes == 0 ? in : out).count[cell(envelope.peer)];
    out.bytes[cell(envelope.peer)] += envelope.bytes;
    if (is_transfer) in.bytes[cell(envelope.peer)] += envelope.received;
  }
  using Data = WaitKindRow::Data;
  for (const Wait& wait : is_selected ? scene.waits_from(number, CallId(0)) : std::span<const Wait>())
    if (const Data data = row_of(wait.kind).data; data != Data::none)
      (data == Data::from_cause ? in : out).waited[cell(wait.cause.rank)] +=
          seconds(time_lost(rank, number, wait, selection));
}

}  // namespace

Matrix measure_matrix(const Scene& scene, const Selection& selection, size_t most_cells) {
  const size_t ranks = scene.trace.ranks.size();
  Matrix matrix;
  matrix.block = std::max<size_t>(1, (ranks + most_cells - 1) / most_cells);
  matrix.size = (ranks + matrix.block - 1) / matrix.block;
  matrix.count.resize(matrix.size * matrix.size);
  matrix.bytes = matrix.count;
  matrix.waited.resize(matrix.count.size());
  Matrix transposed = matrix;
  for_each_in_parallel(matrix.size, [&](size_t row) {
    for (size_t number = row * matrix.block; number < std::min(ranks, (row + 1) * matrix.block); ++number)
      add_rank(scene, selection, static_cast<int>(number), matrix, transposed);
  });
  for (size_t cell = 0; cell < matrix.count.size(); ++cell) {
    const size_t mirror = cell % matrix.size * matrix.size + cell / matrix.size;
    matrix.count[mirror] += transposed.count[cell];
    matrix.bytes[mirror] += transposed.bytes[cell];
    matrix.waited[mirror] += transposed.waited[cell];
  }
  return matrix;
}

}  // namespace rankscope
