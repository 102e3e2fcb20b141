// The tables of `io` that follow the calls through time: the calls themselves, offsets and bandwidth.
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "features/common/describe.hpp"
#include "features/io/tables.hpp"
#include "report/plot.hpp"

namespace rankscope::io {
namespace {

Row io_call_row(const Trace& trace, const Piece& piece) {
  const IoCall& call = *piece.call;
  const Location& location = trace.location_of(call.site);
  return {piece.rank,
          call.thread,
          trace.function_of(call.site).name,
          name_of(call.layer),
          trace.files[call.file],
          piece.offset >= 0 ? Cell(piece.offset) : Cell(),
          piece.bytes,
          piece.count,
          seconds(piece.interval.begin),
          seconds(piece.interval.end),
          site_cell(location),
          caller_cell(location),
          text_or_null(parent_of(trace, piece)),
          name_of(call.action),
          seconds(piece.time),
          call.is(IoCall::collective),
          call.is(IoCall::failed),
          call.is(IoCall::unfinished),
          piece.is_clipped};
}

/// Requests of one thread that follow each other.
struct Stretch {
  const IoCall* first = nullptr;
  Interval interval;
  int64_t offset = 0, end_offset = 0, bytes = 0, calls = 0, rows = 0;
};

int64_t rows_in(const RankTally& rank, const FileKey& key) {
  return std::ranges::lower_bound(rank.files, key, {}, &std::pair<FileKey, FileUse>::first)->second.rows;
}

/// Each of the rank's files gets about `budget` of them.
std::vector<Stretch> stretches_of(const Scope& scope, const RankTally& rank, int64_t budget) {
  std::vector<Stretch> stretches;
  std::map<std::tuple<FileKey, IoAction, uint32_t>, size_t> latest;
  scope.for_each_piece(rank.rank, [&](const Piece& piece) {
    const IoCall& call = *piece.call;
    if (!moves_data(call) || piece.offset < 0 || piece.bytes == 0 || !scope.counts(call.is_child())) return;
    const FileKey key{call.file, call.layer, call.is_child()};
    const auto [entry, is_new] = latest.try_emplace({key, call.action, call.thread});
    if (is_new || stretches[entry->second].rows * budget >= rows_in(rank, key)) {
      entry->second = stretches.size();
      stretches.push_back({&call, piece.interval, piece.offset});
    }
    Stretch& stretch = stretches[entry->second];
    stretch.interval.end = std::max(stretch.interval.end, piece.interval.end);
    stretch.offset = std::min(stretch.offset, piece.offset);
    stretch.end_offset = std::max(stretch.end_offset, piece.offset + piece.bytes);
    stretch.bytes += piece.bytes;
    stretch.calls += piece.count;
    ++stretch.rows;
  });
  return stretches;
}

/// Bytes read and written, by bin.
using BytesByBin = std::vector<std::array<int64_t, 2>>;

/// A call's bytes are spread evenly over its selected time. Empty if the rank moved none.
BytesByBin bin_bytes(const Scope& scope, int rank, const std::vector<Time>& edges) {
  BytesByBin bins;
  scope.for_each_piece(rank, [&](const Piece& piece) {
    if (!moves_data(*piece.call) || piece.bytes == 0 || !scope.counts(piece.call->is_child())) return;
    bins.resize(edges.size() - 1);
    const Interval span = piece.interval;
    const auto time_by = [&](Time end) { return seconds(scope.selection.overlap(rank, {span.begin, end})); };
    size_t bin = std::upper_bound(edges.begin() + 1, edges.end() - 1, span.begin) - edges.begin() - 1;
    for (int64_t placed = 0; placed != piece.bytes; ++bin) {
      const bool is_last = bin + 1 == bins.size() || span.end <= edges[bin + 1];
      const int64_t so_far =
          is_last
              ? piece.bytes
              : std::llround(static_cast<double>(piece.bytes) * time_by(edges[bin + 1]) / time_by(span.end));
      bins[bin][piece.call->action == IoAction::write ? 1 : 0] += so_far - std::exchange(placed, so_far);
    }
  });
  return bins;
}

std::string draw_bandwidth(const std::vector<BytesByBin>& by_rank, const std::vector<Time>& edges) {
  Plot plot{.x = {.label = "time", .show = show_seconds},
            .y = {.label = "a second", .show = show_bytes},
            .rows = 7};
  for (const int direction : {1, 0}) {
    PlotSeries series{direction == 1 ? "written" : "read"};
    for (size_t bin = 0; bin + 1 < edges.size(); ++bin) {
      double bytes = 0;
      for (const BytesByBin& bins : by_rank)
        bytes += bins.empty() ? 0 : static_cast<double>(bins[bin][direction]);
      series.points.push_back(
          {seconds(edges[bin] + edges[bin + 1]) / 2, bytes / seconds(edges[bin + 1] - edges[bin])});
    }
    if (std::ranges::max(series.points, {}, &PlotPoint::y).y > 0) plot.series.push_back(std::move(series));
  }
  return draw_plot(plot);
}

}  // namespace

Table calls_table(const Scope& scope) {
  return {.name = "calls",
          .title = "Calls",
          .fields = {{"rank", Unit::number},
                     {"thread", Unit::number, 7},
                     {"function", Unit::function},
                     {"layer", Unit::plain, 8},
                     {"path", Unit::site},
                     {"offset", Unit::count},
                     {"bytes", Unit::bytes},
                     {"count", Unit::repeats},
                     {"start_s", Unit::moment},
                     {"end_s", Unit::moment, 4},
                     {"site", Unit::site, 1},
                     {"caller", Unit::function, 5},
                     {"parent", Unit::function, 2},
                     {"action", Unit::plain, Field::never_in_text},
                     {"seconds", Unit::seconds, 3},
                     {"collective", Unit::plain, Field::never_in_text},
                     {"failed", Unit::remark},
                     {"unfinished", Unit::remark},
                     {"clipped", Unit::remark}},
          .stream =
              [scope](const RowVisitor& visit) {
                for (PiecesInOrder pieces(scope); !pieces.empty(); pieces.pop())
                  if (!visit(io_call_row(scope.trace, pieces.front()))) return;
              },
          .streamed_rows = count_pieces(scope),
          .in_text = false};
}

Table offsets_table(Scope scope, const Tallies& tallies, std::span<const PathUse> paths) {
  constexpr int64_t most_rows = 4000;
  constexpr size_t busiest = 8;
  if (scope.files.empty()) {
    scope.files.resize(scope.trace.files.size());
    for (const PathUse& path : paths.first(std::min(paths.size(), busiest))) scope.files[path.file] = true;
  }
  int64_t uses = 0;
  for (const RankTally& rank : tallies)
    for (const auto& [key, use] : rank.files)
      uses += scope.files[key.file] && scope.counts(key.is_child) && use.rows > 0 ? 1 : 0;
  const int64_t budget = std::max<int64_t>(1, most_rows / std::max<int64_t>(1, uses));
  const auto by_rank =
      map_in_parallel(tallies.size(), [&](size_t i) { return stretches_of(scope, tallies[i], budget); });
  Table table{.name = "offsets",
              .title = "Offsets over time",
              .fields = {{"path", Unit::site},
                         {"rank", Unit::number},
                         {"action"},
                         {"start_s", Unit::moment},
                         {"end_s", Unit::moment},
                         {"offset", Unit::count},
                         {"bytes", Unit::bytes},
                         {"end_offset", Unit::count, 2},
                         {"calls", Unit::repeats, 1}},
              .in_text = false};
  for (size_t i = 0; i < tallies.size(); ++i)
    for (const Stretch& s : by_rank[i])
      table.rows.push_back({scope.trace.files[s.first->file], tallies[i].rank, name_of(s.first->action),
                            seconds(s.interval.begin), seconds(s.interval.end), s.offset, s.bytes,
                            s.end_offset, s.calls});
  return table;
}

Bandwidth measure_bandwidth(const Scope& scope, int64_t points) {
  Interval span = scope.selection.window().within({0, scope.trace.duration});
  span.end = std::max(span.end, span.begin + 1);
  points = std::min(points, span.length());
  std::vector<Time> edges(points + 1);
  for (int64_t edge = 0; edge <= points; ++edge)
    edges[edge] = span.begin + span.length() / points * edge + span.length() % points * edge / points;
  auto by_rank = map_ranks(scope.trace, scope.selection,
                           [&](int number, const Rank&) { return bin_bytes(scope, number, edges); });
  Bandwidth bandwidth{{.name = "bandwidth",
                       .title = "Bytes over time",
                       .fields = {{"start_s", Unit::moment},
                                  {"end_s", Unit::moment},
                                  {"rank", Unit::number},
                                  {"bytes_read", Unit::bytes},
                                  {"bytes_written", Unit::bytes}},
                       .in_text = false},
                      {"The job's bandwidth", draw_bandwidth(by_rank, edges)}};
  for (const BytesByBin& bins : by_rank) bandwidth.table.streamed_rows += bins.size();
  bandwidth.table.stream = [by_rank = std::move(by_rank), edges,
                            ranks = scope.selection.ranks()](const RowVisitor& visit) {
    for (size_t i = 0; i < ranks.size(); ++i)
      for (size_t bin = 0; bin < by_rank[i].size(); ++bin)
        if (!visit({seconds(edges[bin]), seconds(edges[bin + 1]), ranks[i], by_rank[i][bin][0],
                    by_rank[i][bin][1]}))
          return;
  };
  return bandwidth;
}

}  // namespace rankscope::io
