// Line plots in plain text, for a Report's listings.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rankscope {

struct PlotPoint {
  double x = 0, y = 0;
};

struct PlotSeries {
  std::string name;
  std::vector<PlotPoint> points;  ///< joined in this order
  bool is_joined = true;
};

struct PlotAxis {
  std::string label;
  bool is_log = false;                      ///< points at or below 0 are then left out
  std::function<std::string(double)> show;  ///< a tick's text; three digits unless given
};

struct Plot {
  PlotAxis x, y;
  std::vector<PlotSeries> series;  ///< the first is drawn on top; several get a legend
  int columns = 61, rows = 11;     ///< of the area within the axes; at least 2
};

/// The axes span the points. It is "" if none can be drawn.
std::string draw_plot(const Plot& plot);

}  // namespace rankscope
