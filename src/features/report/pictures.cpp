#include "features/report/pictures.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "engine/tiles/matrix.hpp"
#include "engine/tiles/tiles.hpp"

namespace rankscope {
namespace {

// The viewer's colours, which colour-blind readers can tell apart.
constexpr std::array<const char*, category_count> colours = {"#dde3ea", "#ee7722", "#56b4e9", "#009e73",
                                                             "#cc79a7"};
constexpr std::array<const char*, category_count> labels = {"computing", "waiting", "point-to-point",
                                                            "collective", "other MPI"};

constexpr int left = 80;
constexpr int plot_width = 820;

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

/// One outline for each row and category, over the categories before it. A bin is 1 wide and a row 256 high.
std::string stacked_row(const Tile& tile, size_t row) {
  std::string shapes;
  for (size_t top = category_count; top-- > 0;) {
    std::string path = fmt::format("M0 {}", 280 * row + 255);
    int height = 0;
    int run = 0;
    for (size_t bin = 0; bin < tile.grid.count; ++bin, ++run) {
      const uint8_t* shares = &tile.shares[(row * tile.grid.count + bin) * category_count];
      const int sum = std::min(255, std::accumulate(shares, shares + top + 1, 0));
      if (sum != height)
        path += fmt::format("h{}v{}", std::exchange(run, 0), std::exchange(height, sum) - sum);
    }
    shapes += fmt::format(R"(<path fill="{}" d="{}h{}v{}z"/>)", colours[top], path, run, height);
  }
  return shapes;
}

}  // namespace

std::string timeline_figure(const Scene& scene, const Selection& selection) {
  const Interval window = selection.window().within({0, scene.trace.duration});
  if (window.length() == 0) return "";
  const Tile tile = Tiles(scene).tile({window, selection.ranks(), 600, 32});
  const double row_height = std::clamp(400.0 / static_cast<double>(tile.rows.size()), 12.0, 48.0);
  const double height = row_height * static_cast<double>(tile.rows.size());
  const auto in_bins = [&](Time time) {
    return static_cast<double>(time) / static_cast<double>(Time{1} << tile.grid.shift);
  };
  std::string svg = fmt::format(
      R"(<svg x="{}" width="{}" height="{}" viewBox="{} 0 {} {}" preserveAspectRatio="none" shape-rendering="crispEdges">)",
      left, plot_width, height, in_bins(window.begin - tile.grid.span().begin), in_bins(window.length()),
      280 * tile.rows.size());
  for (size_t row = 0; row < tile.rows.size(); ++row) svg += stacked_row(tile, row);
  svg += "</svg>";
  for (size_t row = 0; row < tile.rows.size(); ++row) {
    const auto& ranks = tile.rows[row];
    svg += label(left - 8, row_height * (static_cast<double>(row) + 0.5) + 3, "end",
                 ranks.size() == 1 ? fmt::format("rank {}", ranks.front().rank)
                                   : fmt::format("{}-{}", ranks.front().rank, ranks.back().rank));
  }
  constexpr int ticks = 4;
  for (int tick = 0; tick <= ticks; ++tick)
    svg += label(left + plot_width * tick / double{ticks}, height + 14,
                 tick == 0       ? "start"
                 : tick == ticks ? "end"
                                 : "middle",
                 show_seconds(seconds(window.begin + window.length() / ticks * tick)));
  std::string legend;
  for (size_t category = 0; category < category_count; ++category)
    legend += fmt::format(R"( <span style="color:{}">&#9632;</span>&nbsp;{})", colours[category],
                          static_cast<Category>(category) == Category::other_mpi && scene.trace.has_streams()
                              ? "GPU runtime, copies and other MPI"
                              : labels[category]);
  return fmt::format(
      R"(<h2>Activity over time</h2><figure><svg viewBox="0 0 {} {}">{}</svg><figcaption>Each column shows the shares of{}</figcaption></figure>)",
      left + plot_width, height + 20, svg, legend);
}

std::string matrix_figure(const Scene& scene, const Selection& selection) {
  const Matrix matrix = measure_matrix(scene, selection, 64);
  const auto most = static_cast<double>(std::ranges::max(matrix.bytes));
  if (most == 0) return "";
  constexpr double side = 300;
  const double cell = side / static_cast<double>(matrix.size);
  std::string svg =
      fmt::format(R"(<rect x="{0}" y="20" width="{1}" height="{1}" fill="none" stroke="#999"/>)", left, side);
  for (size_t at = 0; at < matrix.bytes.size(); ++at) {
    if (matrix.bytes[at] == 0) continue;
    const size_t row = at / matrix.size;
    const auto bytes = static_cast<double>(matrix.bytes[at]);
    svg += fmt::format(
        R"(<rect x="{0:.1f}" y="{1:.1f}" width="{2:.1f}" height="{2:.1f}" fill="#0072b2" opacity="{3:.2f}"><title>{4} to {5}: {6}</title></rect>)",
        left + cell * static_cast<double>(at % matrix.size), 20 + cell * static_cast<double>(row), cell,
        0.1 + 0.9 * bytes / most, row * matrix.block, at % matrix.size * matrix.block, show_bytes(bytes));
  }
  const std::string last = std::to_string(scene.trace.ranks.size() - 1);
  svg += label(left, 14, "start", "to rank 0") + label(left + side, 14, "end", last) +
         label(left - 8, 32, "end", "from rank 0") + label(left - 8, 18 + side, "end", last);
  return fmt::format(
      R"(<h2>Bytes sent</h2><figure><svg viewBox="0 0 {} {}">{}</svg><figcaption>Point to point; the deepest colour is {}.</figcaption></figure>)",
      left + plot_width, side + 24, svg, show_bytes(most));
}

}  // namespace rankscope
