// The part of each I/O call that the user asked about.
#pragma once

#include <queue>

#include "trace/model/io_calls.hpp"
#include "trace/model/selection.hpp"

namespace rankscope::io {

using resources::IoAction;
using resources::IoCall;
using resources::IoCalls;
using resources::IoLayer;

const std::vector<std::string>& layer_names();
const std::string& name_of(IoLayer layer);
const char* name_of(IoAction action);

bool has_io(const Trace& trace);
inline bool moves_data(const IoCall& call) { return call.action <= IoAction::write; }

/// A call and its bytes belong to the moment at which it begins, and its time is clipped. Folded calls are
/// taken to be evenly spread. So the pieces of windows that meet add up to the whole.
struct Piece {
  const IoCall* call = nullptr;
  int rank = 0;
  Interval interval;
  int64_t offset = -1;
  int64_t count = 0;
  int64_t bytes = 0;
  Time time = 0;
  bool is_clipped = false;
};

struct Scope {
  const Trace& trace;
  Selection selection;
  std::vector<bool> files;      ///< by file; empty for all
  std::vector<IoLayer> layers;  ///< empty for all
  bool only_independent = false;

  bool has_layer(IoLayer layer) const { return layers.empty() || std::ranges::count(layers, layer) > 0; }
  /// Children count in totals only where their parents are left out.
  bool counts(bool is_child) const { return !is_child || !has_layer(IoLayer::mpiio); }
  std::optional<Piece> piece(int rank, const IoCalls& calls, size_t index) const;

  /// By thread, then time.
  template <class Use>
  void for_each_piece(int rank, const Use& use) const {
    const IoCalls calls(trace.ranks[rank]);
    for (size_t index = 0; index < calls.size(); ++index)
      if (const auto selected = piece(rank, calls, index)) use(*selected);
  }

  /// Those whose time is in none of the rank's `calls`. In other tools' traces a call on a file is both.
  template <class Use>
  void for_each_piece_between_calls(int rank, const Use& use) const {
    if (IoCalls(trace.ranks[rank]).empty()) return;
    std::vector<bool> is_of_a_call(trace.sites.size());
    for (const Call& call : trace.ranks[rank].calls) is_of_a_call[call.site] = true;
    for_each_piece(rank, [&](const Piece& piece) {
      const IoCall& call = *piece.call;
      if (call.layer != IoLayer::mpiio && !call.mpi_call.exists() && !is_of_a_call[call.site]) use(piece);
    });
  }
};

uint64_t count_pieces(const Scope& scope);

/// The MPI function under which the call was made, or "".
std::string parent_of(const Trace& trace, const Piece& piece);

/// The pieces of all selected ranks in order of time. It holds one for each thread; `scope` must outlive it.
class PiecesInOrder {
 public:
  explicit PiecesInOrder(const Scope& scope);

  bool empty() const { return cursors_.empty(); }
  const Piece& front() const { return cursors_.top().piece; }
  void pop();

 private:
  struct Cursor {
    Piece piece;
    size_t index, end;

    bool operator>(const Cursor& other) const {
      return std::tie(piece.interval.begin, piece.rank, index) >
             std::tie(other.piece.interval.begin, other.piece.rank, other.index);
    }
  };

  void push_first(int rank, size_t index, size_t end);

  const Scope& scope_;
  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors_;
};

}  // namespace rankscope::io
