#include "engine/tiles/tiles.hpp"

#include "base/parallel.hpp"

namespace rankscope {
namespace {

constexpr size_t calls_per_bin = 2;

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

}  // namespace

Tiles::Tiles(const Scene& scene) : scene_(scene), levels_(1) {
  while (block_size(levels_.size() - 1) < scene.trace.ranks.size()) levels_.emplace_back();
}

Tiles::Pyramid Tiles::build(std::span<const ThreadRef> threads, int finest_shift) const {
  Shares shares = measure_shares(
      scene_, threads, {finest_shift, 0, static_cast<size_t>(scene_.trace.duration >> finest_shift) + 1}, {});
  Pyramid pyramid;
  for (;;) {
    quantise(shares, pyramid.emplace_back(shares.size()).data());
    const size_t bins = shares.size() / category_count;
    if (bins == 1) return pyramid;
    shares.resize((bins + bins % 2) * category_count);
    for (size_t at = 0; at < shares.size() / 2; ++at) {
      const size_t left = 2 * at - at % category_count;
      shares[at] = (shares[left] + shares[left + category_count]) / 2;
    }
    shares.resize(shares.size() / 2);
  }
}

const Tiles::Level& Tiles::level(size_t power) const {
  Level& level = levels_[power];
  std::call_once(level.built, [&] {
    const Trace& trace = scene_.trace;
    TileRequest all{.ranks = Selection(trace).ranks(), .by_thread = true};
    const auto rows = rows_of(trace, all, power);
    size_t calls = 0;
    for (const Rank& rank : trace.ranks) calls += rank.calls.size();
    level.finest_shift = Grid::covering({0, trace.duration + 1}, calls / rows.size() / calls_per_bin).shift;
    auto pyramids =
        map_in_parallel(rows.size(), [&](size_t row) { return build(rows[row], level.finest_shift); });
    for (size_t row = 0; row < rows.size(); ++row) {
      if (rows[row].front().thread == 0) level.pyramids.emplace_back();
      level.pyramids.back().push_back(std::move(pyramids[row]));
    }
  });
  return level;
}

Tile Tiles::tile(const TileRequest& request) const {
  Tile tile{Grid::covering(request.window, request.bins)};
  size_t power = 0;
  const auto blocks = [&] {
    size_t count = 0;
    for (size_t i = 0; i < request.ranks.size(); ++i)
      count += i == 0 || request.ranks[i] >> (2 * power) != request.ranks[i - 1] >> (2 * power) ? 1 : 0;
    return count;
  };
  while (power + 1 < levels_.size() && blocks() > request.rows) ++power;
  tile.rows = rows_of(scene_.trace, request, power);
  constexpr size_t most_threads = 1024;
  if (tile.rows.size() > most_threads) tile.rows.resize(most_threads);
  const size_t row_size = tile.grid.count * category_count;
  tile.shares.resize(tile.rows.size() * row_size);
  const Level* stored = request.filter.is_set() ? nullptr : &level(power);

  for_each_in_parallel(tile.rows.size(), [&](size_t index) {
    const std::vector<ThreadRef>& row = tile.rows[index];
    uint8_t* out = tile.shares.data() + index * row_size;
    const size_t block = row.front().rank / block_size(power);
    const bool is_whole_block =
        row.size() == std::min(block_size(power), scene_.trace.ranks.size() - block * block_size(power));
    const Pyramid* pyramid =
        stored != nullptr && is_whole_block ? &stored->pyramids[block][row.front().thread] : nullptr;
    const int step = stored != nullptr ? tile.grid.shift - stored->finest_shift : -1;
    if (pyramid == nullptr || step < 0 || step >= std::ssize(*pyramid))
      return quantise(measure_shares(scene_, row, tile.grid, request.filter), out);
    const std::vector<uint8_t>& bins = (*pyramid)[step];
    const size_t from = std::min(bins.size(), static_cast<size_t>(tile.grid.first) * category_count);
    std::copy_n(bins.data() + from, std::min(row_size, bins.size() - from), out);
  });
  return tile;
}

}  // namespace rankscope
