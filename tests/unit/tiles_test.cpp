#include "engine/tiles/tiles.hpp"

#include "support/property.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// Ranks that take turns to send to their neighbour, with what each does in every nanosecond.
struct Painted {
  Trace trace;
  std::vector<std::vector<Category>> truth;
};

Painted random_run(int ranks, int rounds) {
  TraceBuilder builder(ranks);
  std::vector<std::vector<Category>> truth(ranks);
  const auto paint = [&](int rank, int until, Category category) { truth[rank].resize(until, category); };
  int now = 1;
  for (int rank = 0; rank < ranks; ++rank) {
    builder.rank(rank).init(1ns);
    paint(rank, 1, Category::other_mpi);
  }
  for (int round = 0; round < rounds; ++round) {
    const int from = pick(0, ranks - 1);
    const int to = (from + 1) % ranks;
    const int posted = now + pick(0, 20);
    const int sent = now + pick(0, 40);
    now = std::max(posted, sent + 1) + pick(1, 9);
    builder.rank(from).send(Moment(sent), {.to = to});
    builder.rank(to).recv(Moment(posted), Moment(now), {.from = from});
    paint(to, posted, Category::compute);
    paint(to, std::max(posted, sent), Category::waiting);
    paint(to, now, Category::point_to_point);
  }
  for (int rank = 0; rank < ranks; ++rank) {
    builder.rank(rank).finalize(Moment(now));
    paint(rank, now, Category::compute);
  }
  return {builder.build(), truth};
}

int nanoseconds_in(const Painted& run, const std::vector<ThreadRef>& row, Interval bin, size_t category) {
  int count = 0;
  for (const ThreadRef thread : row)
    for (Time at = bin.begin; at < std::min(bin.end, run.trace.duration); ++at)
      count += run.truth[thread.rank][at] == static_cast<Category>(category) ? 1 : 0;
  return count;
}

TEST(Tiles, EqualABruteForceScanAtEveryZoom) {
  check_property(150, [] {
    const int ranks = pick(2, 21);
    const Painted run = random_run(ranks, pick(1, 150));
    const Engine engine(run.trace);
    const Scene scene(engine);
    const auto duration = static_cast<int>(run.trace.duration);
    TileRequest request{.bins = static_cast<size_t>(pick(2, 40)), .rows = static_cast<size_t>(pick(1, 24))};
    request.window.begin = pick(0, 1) * pick(0, duration - 1);
    request.window.end = request.window.begin + pick(1, duration);
    for (int rank = 0, every = pick(0, 1); rank < ranks; ++rank)
      if (rank == 1 || every == 1 || pick(0, 1) == 1) request.ranks.push_back(rank);

    const Tile tile = Tiles(scene).tile(request);
    RC_ASSERT(tile.rows.size() <= request.rows && tile.grid.count <= request.bins);
    RC_ASSERT(tile.grid.span().begin <= request.window.begin && tile.grid.span().end >= request.window.end);
    std::vector<int> shown;
    auto share = tile.shares.begin();
    for (const auto& row : tile.rows) {
      for (const ThreadRef thread : row) shown.push_back(thread.rank);
      for (size_t cell = 0; cell < tile.grid.count * category_count; ++cell, ++share) {
        const Interval bin =
            Grid{tile.grid.shift, tile.grid.first + static_cast<int64_t>(cell / category_count), 1}.span();
        const int count = nanoseconds_in(run, row, bin, cell % category_count);
        RC_ASSERT(std::abs(*share - 255.0 * count / static_cast<double>(bin.length() * row.size())) < 1);
        RC_ASSERT((*share > 0) == (count > 0));
      }
    }
    RC_ASSERT(shown == request.ranks);
  });
}

TEST(Tiles, AFilteredOneEqualsTheScanWithoutComputationWhateverWasAskedBefore) {
  check_property(40, [] {
    const Painted run = random_run(pick(2, 9), pick(1, 400));
    const Engine engine(run.trace);
    const Tiles tiles(engine);
    Filter receives;
    for (const Site& site : run.trace.sites)
      receives.sites.push_back(run.trace.functions[site.function].name == "MPI_Recv");
    const auto duration = static_cast<int>(run.trace.duration);
    for (int turn = 0; turn < 6; ++turn) {
      const int begin = pick(0, 1) * pick(0, duration - 1);
      const bool is_filtered = pick(0, 2) > 0;
      const Tile tile = tiles.tile({.window = {begin, begin + pick(1, duration)},
                                    .ranks = Selection(run.trace).ranks(),
                                    .bins = static_cast<size_t>(pick(2, 40)),
                                    .rows = static_cast<size_t>(pick(1, 9)),
                                    .filter = is_filtered ? receives : Filter()});
      const Time width = Time{1} << tile.grid.shift;
      for (size_t at = 0; at < tile.shares.size(); ++at) {
        const auto category = static_cast<Category>(at % category_count);
        const std::vector<ThreadRef>& row = tile.rows[at / category_count / tile.grid.count];
        const Time start =
            (tile.grid.first + static_cast<Time>(at / category_count % tile.grid.count)) * width;
        const bool counts =
            !is_filtered || category == Category::waiting || category == Category::point_to_point;
        const int time = counts ? nanoseconds_in(run, row, {start, start + width}, at % category_count) : 0;
        ASSERT_NEAR(tile.shares[at], 255.0 * time / static_cast<double>(width * std::ssize(row)), 1);
      }
    }
  });
}

TEST(Tiles, AFilterKeepsTheCallsThatPostOrCompleteItsOperations) {
  auto builder = TraceBuilder(2);
  builder.rank(0)
      .init()
      .irecv(0ns, {.from = 1, .tag = 7})
      .recv(0ns, 16ns, {.from = 1, .tag = 8})
      .wait(16ns, 32ns, 0);
  builder.rank(1).send(0ns, {.to = 0, .tag = 8}).send(24ns, {.to = 0, .tag = 7});
  const Trace trace = builder.build();
  const Engine engine(trace);
  const Scene scene(engine);
  const Tile tile = Tiles(scene).tile({.window = {0, 32}, .ranks = {0}, .bins = 2, .filter = {.tag = 7}});
  EXPECT_EQ(tile.shares, (std::vector<uint8_t>{0, 0, 0, 0, 0, 0, 128, 128, 0, 0}));
}

}  // namespace
}  // namespace rankscope::test
