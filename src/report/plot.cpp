#include "report/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/text_table.hpp"

namespace rankscope {
namespace {

/// Between an axis's values and its cells.
struct PlotScale {
  const PlotAxis& axis;
  int cells;
  double low = HUGE_VAL, high = -HUGE_VAL;

  double position(double value) const { return axis.is_log ? std::log(value) : value; }
  bool can_show(double value) const { return std::isfinite(position(value)); }
  void include(double value) {
    low = std::min(low, position(value));
    high = std::max(high, position(value));
  }
  double cell(double value) const {
    return high > low ? (position(value) - low) / (high - low) * (cells - 1) : 0;
  }
  /// Both ends and the middle have one.
  std::string tick(int cell) const {
    if (cell != 0 && (high == low || (cell != cells / 2 && cell != cells - 1))) return "";
    const double at = low + (high - low) * cell / (cells - 1);
    const double value = axis.is_log ? std::exp(at) : at;
    return axis.show ? axis.show(value) : fmt::format("{:.3g}", value);
  }
};

char series_mark(size_t series) {
  constexpr std::string_view marks = "*o#x@%&";
  return marks[series % marks.size()];
}

/// `cells` are the points of one series, in cells. Row 0 is the lowest.
void draw_cells(std::vector<std::string>& canvas, const std::vector<PlotPoint>& cells, bool is_joined,
                char mark) {
  for (size_t index = 1; is_joined && index < cells.size(); ++index) {
    const auto [from, to] = std::pair(cells[index - 1], cells[index]);
    const double steps = std::max(std::abs(to.x - from.x), std::abs(to.y - from.y));
    for (int step = 1; step < steps; ++step) {
      char& cell = canvas[std::lround(std::lerp(from.y, to.y, step / steps))]
                         [std::lround(std::lerp(from.x, to.x, step / steps))];
      if (cell == ' ') cell = '.';
    }
  }
  for (const PlotPoint cell : cells) canvas[std::lround(cell.y)][std::lround(cell.x)] = mark;
}

std::string axis_title(const PlotAxis& axis) { return axis.label + (axis.is_log ? " (log scale)" : ""); }

std::string lower_axis(const PlotScale& x, size_t margin) {
  std::string line = std::string(margin, ' ') + " +";
  std::string ticks;
  for (int column = 0; column < x.cells; ++column) {
    const std::string tick = x.tick(column);
    line += tick.empty() ? '-' : '+';
    if (tick.empty()) continue;
    const auto gap = static_cast<ptrdiff_t>(margin + 2 + column - text_width(tick) / 2 - text_width(ticks));
    ticks.append(std::max<ptrdiff_t>(gap, 1), ' ').append(tick);
  }
  return fmt::format("{}\n{}\n{:{}}{}\n", line, ticks, "", margin + 2, axis_title(x.axis));
}

std::string within_axes(const std::vector<std::string>& canvas, const PlotScale& x, const PlotScale& y) {
  size_t margin = 0;
  for (int row = 0; row < y.cells; ++row) margin = std::max(margin, text_width(y.tick(row)));
  std::string text = axis_title(y.axis) + '\n';
  for (int row = y.cells - 1; row >= 0; --row)
    text += fmt::format("{:>{}} |{}\n", y.tick(row), margin,
                        canvas[row].substr(0, canvas[row].find_last_not_of(' ') + 1));
  return text + lower_axis(x, margin);
}

}  // namespace

std::string draw_plot(const Plot& plot) {
  PlotScale x{plot.x, plot.columns};
  PlotScale y{plot.y, plot.rows};
  std::vector<PlotSeries> drawn = plot.series;
  for (PlotSeries& series : drawn) {
    std::erase_if(series.points,
                  [&](PlotPoint point) { return !x.can_show(point.x) || !y.can_show(point.y); });
    for (const PlotPoint point : series.points) {
      x.include(point.x);
      y.include(point.y);
    }
  }
  if (x.low > x.high) return "";
  std::vector<std::string> canvas(plot.rows, std::string(plot.columns, ' '));
  for (size_t index = drawn.size(); index-- > 0;) {
    for (PlotPoint& point : drawn[index].points) point = {x.cell(point.x), y.cell(point.y)};
    draw_cells(canvas, drawn[index].points, drawn[index].is_joined, series_mark(index));
  }
  std::string text = within_axes(canvas, x, y);
  for (size_t index = 0; drawn.size() > 1 && index < drawn.size(); ++index)
    text += fmt::format("{} {}\n", series_mark(index), drawn[index].name);
  return text;
}

}  // namespace rankscope
