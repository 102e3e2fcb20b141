#include "engine/tiles/tiles.hpp"

#include "base/parallel.hpp"

namespace rankscope {
namespace {

constexpr size_t calls_per_bin = 2;
/// Calls that lie far apart each miss the cache, so fewer of them can be measured afresh.
constexpr size_t bins_per_scattered_call = 4;

size_t block_size(size_t power) { return size_t{1} << (2 * power); }

/// Rows for the ranks that were asked for, in blocks of that size.
std::vector<std::vector<ThreadRef>> rows_of(const Trace& trace, const TileRequest& request, size_t power) {
  std::vector<std::vector<ThreadRef>> rows;
  for (const int rank : request.ranks) {
    if (rows.empty() || rows.back().front().rank / block_size(power) != rank / block_size(power))
      rows.emplace_back();
    rows.back().push_back({rank});
    for (int thread = 1; request.by_thread && power == 0 && thread < std::ssize(trace.ranks[rank].threads);
         ++thread)
      rows.push_back({{rank, thread}});
  }
  return rows;
}

/// Enough for the pyramids of all calls three times over, such as with and without a filter.
size_t pyramid_budget(const Trace& trace) {
  size_t calls = size_t{1} << 20;
  for (const Rank& rank : trace.ranks) calls += rank.calls.size();
  return 3 * calls;
}

}  // namespace

class Tiles::Pyramid {
 public:
  Pyramid(const Scene& scene, std::span<const ThreadRef> row, const ChosenCalls& chosen) {
    const auto all = scene.chosen({});
    size_t calls = 0, passing = 0;
    for (const ThreadRef thread : row) {
      calls += all->count(thread.rank, thread.thread);
      passing += chosen.count(thread.rank, thread.thread);
    }
    bins_ = std::min(calls / calls_per_bin, passing * bins_per_scattered_call);
    finest_shift_ = Grid::covering({0, scene.trace.duration + 1}, bins_).shift;
  }

  /// In calls, at about five bytes each.
  size_t weight() const { return bins_ * calls_per_bin + 256; }

  /// The same arguments as it was made with. False if the grid is too fine for it, or wider than the trace.
  bool copy(const Scene& scene, std::span<const ThreadRef> row, const ChosenCalls& chosen, const Grid& grid,
            uint8_t* out) const {
    if (grid.shift < finest_shift_) return false;
    std::call_once(built_, [&] {
      const auto bins = static_cast<size_t>(scene.trace.duration >> finest_shift_) + 1;
      build(measure_shares(scene, row, {finest_shift_, 0, bins}, chosen));
    });
    if (grid.shift - finest_shift_ >= std::ssize(levels_)) return false;
    const std::vector<uint8_t>& bins = levels_[grid.shift - finest_shift_];
    const size_t from = std::min(bins.size(), static_cast<size_t>(grid.first) * category_count);
    std::copy_n(bins.data() + from, std::min(grid.count * category_count, bins.size() - from), out);
    return true;
  }

 private:
  void build(Shares shares) const {
    for (;;) {
      quantise(shares, levels_.emplace_back(shares.size()).data());
      const size_t bins = shares.size() / category_count;
      if (bins == 1) return;
      shares.resize((bins + bins % 2) * category_count);
      for (size_t at = 0; at < shares.size() / 2; ++at) {
        const size_t left = 2 * at - at % category_count;
        shares[at] = (shares[left] + shares[left + category_count]) / 2;
      }
      shares.resize(shares.size() / 2);
    }
  }

  size_t bins_ = 0;
  int finest_shift_ = 0;
  mutable std::once_flag built_;
  mutable std::vector<std::vector<uint8_t>> levels_;  ///< finest first
};

Tiles::Tiles(const Scene& scene) : scene_(scene), pyramids_(pyramid_budget(scene.trace)) {}

Tiles::Tiles(const Engine& engine) : Tiles(engine.get<Scene>()) {}

Tile Tiles::tile(const TileRequest& request) const {
  Tile tile{Grid::covering(request.window, request.bins)};
  size_t power = 0;
  const auto blocks = [&] {
    size_t count = 0;
    for (size_t i = 0; i < request.ranks.size(); ++i)
      count += i == 0 || request.ranks[i] >> (2 * power) != request.ranks[i - 1] >> (2 * power) ? 1 : 0;
    return count;
  };
  while (block_size(power) < scene_.trace.ranks.size() && blocks() > request.rows) ++power;
  tile.rows = rows_of(scene_.trace, request, power);
  constexpr size_t most_threads = 1024;
  if (tile.rows.size() > most_threads) tile.rows.resize(most_threads);
  const size_t row_size = tile.grid.count * category_count;
  tile.shares.resize(tile.rows.size() * row_size);
  const auto chosen = scene_.chosen(request.filter);

  for_each_in_parallel(tile.rows.size(), [&](size_t index) {
    const std::vector<ThreadRef>& row = tile.rows[index];
    uint8_t* out = tile.shares.data() + index * row_size;
    const auto pyramid =
        pyramids_.get({chosen->serial, row}, [&] { return std::make_shared<Pyramid>(scene_, row, *chosen); });
    if (!pyramid->copy(scene_, row, *chosen, tile.grid, out))
      quantise(measure_shares(scene_, row, tile.grid, *chosen), out);
  });
  return tile;
}

}  // namespace rankscope
