// Runs at several settings of up to three parameters, and the tables in which their laws are given.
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
  std::vector<double> drifts;       ///< for each parameter; see law.hpp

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
  std::vector<Quantity> parts;  ///< if it is their sum: each has a simpler law than it
};

struct Model {
  std::string formula;
  std::optional<double> error;  ///< see `Law::error`
  std::function<Estimate(const Setting&)> estimate;
  std::function<double(const Setting&)>
      quick_value;  ///< optional: the estimate's value, without its interval

  double value(const Setting& at) const { return quick_value ? quick_value(at) : estimate(at).value; }
};

struct Fitted {
  Quantity quantity;
  Model model;
};

/// The law of the points that are not held out, of which there must be one. A share stays within 0 and 1.
Model fit_quantity(const Study& study, const Quantity& quantity);

Model model_of(const Study& study, const Fit& fit, Unit unit);

/// An estimate, as far as the measurements support it.
struct Prediction {
  std::optional<double> value, low, high;
  double no_change = 0;  ///< the nearest measurement
  /// If there is no value: "too_few_points", "negative" or "too_wide", and the run that would help most.
  std::string withheld;
  Setting next_run;
};

Prediction predict(const Study& study, const Fitted& fitted, const Setting& at);

/// A report with the empty tables `models`, `predictions`, `held_out`, `points` and `resources`.
Report empty_report();

/// Adds the quantity's rows to each table of such a report, unless --quantity leaves it out.
void add_quantity(Report& report, const Study& study, const Fitted& fitted);

}  // namespace rankscope::scaling
