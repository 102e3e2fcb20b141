#include "engine/time/io_pieces.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "engine/by_rank.hpp"

namespace rankscope::io {
namespace {

/// `amount` times `part` / `whole`, which may not fit in 64 bits on the way.
long double scaled_amount(int64_t amount, int64_t part, int64_t whole) {
  return part >= whole ? amount : static_cast<long double>(amount) * part / whole;
}

Piece clipped_piece(const Selection& selection, const Piece& whole) {
  const auto by = [&](int64_t amount, Time time) {
    return static_cast<int64_t>(
        std::ceil(scaled_amount(amount, time - whole.interval.begin, whole.interval.length())));
  };
  const auto bytes_by = [&](Time time) {
    return static_cast<int64_t>(scaled_amount(whole.bytes, by(whole.count, time), whole.count));
  };
  Piece piece{.call = whole.call, .rank = whole.rank, .is_clipped = true};
  selection.for_each_part(whole.rank, whole.interval, [&](Interval part) {
    if (part.length() == 0) return;
    if (piece.interval.length() == 0) {
      piece.interval.begin = part.begin;
      if (whole.offset >= 0) piece.offset = whole.offset + bytes_by(part.begin);
    }
    piece.interval.end = part.end;
    piece.count += by(whole.count, part.end) - by(whole.count, part.begin);
    piece.bytes += bytes_by(part.end) - bytes_by(part.begin);
    piece.time += by(whole.time, part.end) - by(whole.time, part.begin);
  });
  return piece;
}

/// Most of MPI-IO's metadata calls are collective, so their time holds waiting for other ranks.
bool is_independent(const IoCall& call) {
  return !call.is(IoCall::collective) && (call.layer != IoLayer::mpiio || moves_data(call));
}

}  // namespace

const std::vector<std::string>& layer_names() {
  static const std::vector<std::string> names = {"posix", "stdio", "mpiio"};
  return names;
}

const std::string& name_of(IoLayer layer) { return layer_names().at(static_cast<size_t>(layer)); }

const char* name_of(IoAction action) {
  constexpr std::array names = {"read", "write", "open", "close", "seek", "sync", "other"};
  return names.at(static_cast<size_t>(action));
}

bool has_io(const Trace& trace) {
  return std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !IoCalls(rank).empty(); });
}

std::optional<Piece> Scope::piece(int rank, const IoCalls& calls, size_t index) const {
  const IoCall& call = calls[index];
  if ((!files.empty() && !files[call.file]) || !has_layer(call.layer) ||
      (only_independent && !is_independent(call)))
    return {};
  if (const Filter* filter = selection.filter();
      filter != nullptr && !(filter->has_site(call.site) &&
                             filter->accepts({.bytes = call.bytes / std::max<int64_t>(1, call.count)})))
    return {};
  const Piece whole{&call, rank, calls.interval(index), call.offset, call.count, call.bytes, call.busy};
  const Time selected = selection.overlap(rank, whole.interval);
  if (selected == 0 && !selection.contains(rank, whole.interval.begin)) return {};
  return selected == whole.interval.length() ? whole : clipped_piece(selection, whole);
}

uint64_t count_pieces(const Scope& scope) {
  const auto counts = map_ranks(scope.trace, scope.selection, [&](int number, const Rank&) {
    uint64_t count = 0;
    scope.for_each_piece(number, [&](const Piece&) { ++count; });
    return count;
  });
  return std::reduce(counts.begin(), counts.end());
}

std::string parent_of(const Trace& trace, const Piece& piece) {
  if (!piece.call->is_child()) return "";
  return trace.function_of(trace.ranks[piece.rank].calls[piece.call->mpi_call].site).name;
}

PiecesInOrder::PiecesInOrder(const Scope& scope) : scope_(scope) {
  for (const int rank : scope.selection.ranks()) {
    const IoCalls calls(scope.trace.ranks[rank]);
    for (size_t first = 0, end = 1; end <= calls.size(); ++end)
      if (end == calls.size() || calls[end].thread != calls[first].thread)
        push_first(rank, std::exchange(first, end), end);
  }
}

void PiecesInOrder::pop() {
  const Cursor cursor = cursors_.top();
  cursors_.pop();
  push_first(cursor.piece.rank, cursor.index + 1, cursor.end);
}

void PiecesInOrder::push_first(int rank, size_t index, size_t end) {
  for (const IoCalls calls(scope_.trace.ranks[rank]); index < end; ++index)
    if (const auto piece = scope_.piece(rank, calls, index)) return cursors_.push({*piece, index, end});
}

}  // namespace rankscope::io
