#include "engine/tiles/matrix.hpp"

#include "base/parallel.hpp"

namespace rankscope {

Matrix measure_matrix(const Scene& scene, const Selection& selection, size_t most_cells) {
  const Trace& trace = scene.trace;
  Matrix matrix;
  matrix.block = std::max<size_t>(1, (trace.ranks.size() + most_cells - 1) / most_cells);
  matrix.size = (trace.ranks.size() + matrix.block - 1) / matrix.block;
  matrix.count.resize(matrix.size * matrix.size);
  matrix.bytes = matrix.count;
  matrix.waited.resize(matrix.count.size());
  std::vector<double> by_receiver = matrix.waited;  // transposed, so that each task writes only its own row

  for_each_in_parallel(matrix.size, [&](size_t row) {
    const auto cell = [&](int peer) { return row * matrix.size + peer / matrix.block; };
    for (auto number = static_cast<int>(row * matrix.block);
         number < std::ssize(trace.ranks) && number / matrix.block == row; ++number) {
      const Rank& rank = trace.ranks[number];
      const bool is_selected = selection.has_rank(number);
      for (const Op& op : rank.ops) {
        const Envelope& envelope = rank.envelope(op);
        if (envelope.kind != OpKind::send || !envelope.is_message() ||
            (!is_selected && !selection.has_rank(envelope.peer)) ||
            !selection.contains(number, rank.calls[op.post].enter))
          continue;
        ++matrix.count[cell(envelope.peer)];
        matrix.bytes[cell(envelope.peer)] += envelope.bytes;
      }
      for (const Wait& wait : is_selected ? scene.waits_from(number, CallId(0)) : std::span<const Wait>())
        if (wait.kind == WaitKind::late_sender || wait.kind == WaitKind::late_receiver)
          (wait.kind == WaitKind::late_sender ? by_receiver : matrix.waited)[cell(wait.cause.rank)] +=
              seconds(time_lost(rank, number, wait, selection));
    }
  });
  for (size_t cell = 0; cell < by_receiver.size(); ++cell)
    matrix.waited[cell % matrix.size * matrix.size + cell / matrix.size] += by_receiver[cell];
  return matrix;
}

}  // namespace rankscope
