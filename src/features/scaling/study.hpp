// Runs at several settings of one or two parameters, and the tables in which their laws are given.
#pragma once

#include "features/common/command.hpp"
#include "features/scaling/laws/law.hpp"

namespace rankscope::scaling {

struct Study {
  std::vector<std::string> parameters;
  std::vector<Setting> settings;    ///< of each of the request's runs; none for files of measurements
  std::vector<Setting> targets;     ///< where to predict, the settings of `held_out` among them
  std::vector<Setting> held_out;    ///< runs at these settings must stay out of every fit
  std::vector<std::string> wanted;  ///< the texts of --quantity

  bool is_held_out(const Setting& at) const { return std::ranges::find(held_out, at) != held_out.end(); }
  bool wants(const std::string& quantity) const;
  /// "N=16" or "p=512,n=9000".
  std::string text_of(const Setting& at) const;
};

/// Adds a measurement to the point at that setting, which it makes if need be. The points stay sorted.
void add_measurement(std::vector<Point>& points, const Setting& at, double value);

/// The points that are not held out.
std::vector<Point> points_to_fit(const Study& study, std::span<const Point> points);

struct Quantity {
  std::string name;
  std::string kind;  ///< such as "run", "efficiency", "phase" or "site"
  Unit unit = Unit::plain;
  std::vector<Point> points;  ///< as measured, those held out too
  std::optional<Location> place;
  std::string part_of;  ///< the quantities with the same text here compete to dominate; empty for none
};

struct Model {
  std::string formula;
  std::optional<double> error;  ///< relative, on points that were left out of the fit
  std::function<Estimate(const Setting&)> estimate;
  std::function<double(const Setting&)>
      quick_value;  ///< optional: the estimate's value, without its interval
  std::function<bool(const Setting&)> is_below_zero;  ///< optional: is the law negative, and 0 given instead?

  double value(const Setting& at) const { return quick_value ? quick_value(at) : estimate(at).value; }
};

/// The law of the points that are not held out, of which there must be one. A share stays within 0 and 1.
Model fit_quantity(const Study& study, const Quantity& quantity);

Model model_of(const Study& study, const Fit& fit, Unit unit);

/// A report with the empty tables `models`, `predictions`, `held_out` and `points`.
Report empty_report();

/// Adds the quantity's rows to each table of such a report, unless --quantity leaves it out.
void add_quantity(Report& report, const Study& study, const Quantity& quantity, const Model& model);

}  // namespace rankscope::scaling
