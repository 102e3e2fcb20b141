#include <numeric>
#include <queue>

#include "engine/by_rank.hpp"
#include "engine/time/io_pieces.hpp"
#include "features/common/describe.hpp"
#include "features/events/feature.hpp"

namespace rankscope {
namespace {

/// Peer, tag, communicator and bytes of the call's first operation.
void add_operation(Row& row, const Rank& rank, const Call& call) {
  const auto ops = call.is(Call::folded) ? OpSpan() : rank.ops_posted_by(call.id);
  const Envelope envelope = ops.empty() ? Envelope() : rank.envelope(ops.front());
  const bool has_tag = envelope.kind >= OpKind::send && envelope.kind <= OpKind::probe && envelope.tag >= 0;
  const bool moves_nothing = envelope.peer == format::null_process || envelope.is(Envelope::no_effect);
  const int64_t bytes = envelope.bytes > 0 ? envelope.bytes : envelope.received;
  row.push_back(peer_cell(envelope.peer));
  row.push_back(has_tag ? Cell(envelope.tag) : Cell());
  row.push_back(envelope.communicator.exists() ? Cell(uint32_t{envelope.communicator}) : Cell());
  row.push_back(envelope.kind != OpKind::none ? Cell(moves_nothing ? 0 : bytes) : Cell());
}

Cell file_cell(const Trace& trace, const Rank& rank, const Call& call) {
  if (trace.files.empty()) return {};
  for (const Op& op : rank.ops_posted_by(call.id))
    if (const Envelope& envelope = rank.envelope(op);
        envelope.kind == OpKind::file_access && envelope.tag > 0)
      return trace.files[envelope.tag - 1];
  return {};
}

struct Cursor {
  int rank;
  int thread;
  CallSpan::Iterator call, end;

  bool operator>(const Cursor& other) const {
    return std::tuple(call->enter, rank, thread) > std::tuple(other.call->enter, other.rank, other.thread);
  }
};

/// MPI-IO calls are among the events already.
io::Scope io_below_mpi(const Run& run) {
  return {run.trace, run.selection, {}, {io::IoLayer::posix, io::IoLayer::stdio}};
}

/// Puts I/O calls between the other events, each one level below the call that is open around it.
class IoEvents {
 public:
  explicit IoEvents(const Run& run) : scope_(io_below_mpi(run)), pieces_(scope_) {}

  void note(int rank, int thread, const Call& call) {
    std::vector<Time>& leaves = open_[{rank, thread}];
    leaves.resize(call.depth);
    leaves.push_back(call.leave);
  }

  /// False if the visitor wants no more.
  bool visit_before(Time time, const RowVisitor& visit) {
    for (; !pieces_.empty() && pieces_.front().interval.begin < time; pieces_.pop())
      if (!visit(row_of(pieces_.front()))) return false;
    return true;
  }

 private:
  Row row_of(const io::Piece& piece) {
    const Trace& trace = scope_.trace;
    const Rank& rank = trace.ranks[piece.rank];
    const io::IoCall& call = *piece.call;
    std::vector<Time>& leaves = open_[{piece.rank, call.thread}];
    while (!leaves.empty() && leaves.back() <= piece.interval.begin) leaves.pop_back();
    const Location& location = trace.location_of(call.site);
    return {piece.rank,
            call.thread,
            trace.function_of(call.site).name,
            seconds(piece.interval.begin),
            seconds(piece.interval.end),
            piece.count,
            site_cell(location),
            caller_cell(location),
            call.is_child() ? Cell(rank.calls[call.mpi_call].depth + 1) : Cell(leaves.size()),
            Cell(),
            Cell(),
            Cell(),
            io::moves_data(call) ? Cell(piece.bytes) : Cell(),
            call.is(io::IoCall::unfinished),
            piece.is_clipped,
            call.thread < rank.threads.size() ? text_or_null(rank.threads[call.thread].name) : Cell(),
            trace.files[call.file],
            piece.offset >= 0 ? Cell(piece.offset) : Cell(),
            text_or_null(io::parent_of(trace, piece))};
  }

  io::Scope scope_;
  io::PiecesInOrder pieces_;
  std::map<std::pair<int, uint32_t>, std::vector<Time>> open_;  ///< when the calls end, by rank and thread
};

void stream_events(const Run& run, bool with_io, const RowVisitor& visit) {
  std::optional<IoEvents> io;
  if (with_io) io.emplace(run);
  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors;
  const auto push_next = [&](Cursor cursor) {
    while (cursor.call != cursor.end && !run.selection.touches(cursor.rank, *cursor.call)) ++cursor.call;
    if (cursor.call != cursor.end) cursors.push(cursor);
  };
  for (const int number : run.selection.ranks()) {
    const Rank& rank = run.trace.ranks[number];
    for (int thread = 0; thread < std::ssize(rank.threads); ++thread) {
      const auto calls = rank.calls_of(rank.threads[thread]);
      push_next({number, thread, calls.begin(), calls.end()});
    }
  }
  std::vector<Cell> sites;
  sites.reserve(run.trace.locations.size());
  for (const Location& location : run.trace.locations) sites.push_back(site_cell(location));
  for (Row row; !cursors.empty();) {
    Cursor cursor = cursors.top();
    cursors.pop();
    const Rank& rank = run.trace.ranks[cursor.rank];
    const Call& call = *cursor.call++;
    const Interval shown = Interval{call.enter, call.leave}.within(run.selection.window());
    row = {cursor.rank,
           cursor.thread,
           run.trace.function_of(call.site).name,
           seconds(shown.begin),
           seconds(shown.end),
           rank.count_of(call),
           sites[run.trace.sites[call.site].location],
           caller_cell(run.trace.location_of(call.site)),
           call.depth};
    add_operation(row, rank, call);
    row.emplace_back(call.is(Call::open));
    row.emplace_back(shown.begin != call.enter || shown.end != call.leave);
    row.push_back(text_or_null(rank.threads[cursor.thread].name));
    row.push_back(file_cell(run.trace, rank, call));
    if (io) {
      if (!io->visit_before(call.enter, visit)) return;
      io->note(cursor.rank, cursor.thread, call);
      row.resize(row.size() + 2);
    }
    if (!visit(row)) return;
    push_next(cursor);
  }
  if (io) io->visit_before(std::numeric_limits<Time>::max(), visit);
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto counts = map_ranks(run.trace, run.selection, [&](int number, const Rank& rank) -> uint64_t {
    return std::ranges::count_if(rank.calls,
                                 [&](const Call& call) { return run.selection.touches(number, call); });
  });
  const bool with_io = request.arguments.has("io");
  Report report{
      .tables = {{
          .name = "events",
          .title = "Events",
          .fields = {{"rank", Unit::number},
                     {"thread", Unit::number, 3},
                     {"function", Unit::function},
                     {"start_s", Unit::moment},
                     {"end_s", Unit::moment},
                     {"count", Unit::repeats, 1},
                     site_field,
                     {"caller", Unit::function, 5},
                     {"depth", Unit::number, 8},
                     {"peer", Unit::number, 2},
                     {"tag", Unit::number, 6},
                     {"communicator", Unit::number, 7},
                     {"bytes", Unit::bytes, 4},
                     {"open", Unit::remark},
                     {"clipped", Unit::remark},
                     {"thread_name", Unit::plain, 10},
                     {"file", Unit::site, 4}},
          .stream = [&run, with_io](const RowVisitor& visit) { stream_events(run, with_io, visit); },
          .streamed_rows = std::reduce(counts.begin(), counts.end()),
      }}};
  if (with_io) {
    Table& events = report.tables.front();
    events.fields.insert(events.fields.end(), {{"offset", Unit::count, 5}, {"parent", Unit::function, 4}});
    events.streamed_rows += io::count_pieces(io_below_mpi(run));
  }
  return report;
}

}  // namespace

Command events_command() {
  return {.name = "events",
          .help = "Every call in order of time, with its arguments and site",
          .analyse = analyse,
          .options = {{"io", "", "Also list POSIX and stdio calls on files"}},
          .filters_calls = true};
}

}  // namespace rankscope
