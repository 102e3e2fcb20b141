#include "features/scaling/laws/search.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <set>

namespace rankscope::scaling {
namespace {

constexpr double cost_of_term = 1;
constexpr double cost_of_cancelling = 1;
/// Nearly every cost has a fixed part, often a small one: Amdahl's law is more common than a perfect 1/p.
constexpr double cost_of_no_constant = 2;
constexpr double cost_of_no_change = 1;
/// Residuals are smaller than errors in extrapolating, but there are more of them, so luck helps less.
constexpr double weight_of_residuals = 4;

/// Each is a column of the design: 0 is the constant, and the shapes follow.
using Columns = std::vector<int>;

struct Candidate {
  Columns columns;
  Eigen::Vector4d coefficients = Eigen::Vector4d::Zero();
  double forward = 0, misfit = 0, score = 0;
};

/// Least squares on some of the points, and the others to test on.
struct Fold {
  Eigen::VectorXd weights;  ///< of the points; 0 for those that are tested
  Eigen::VectorXd scales, moments;
  Eigen::MatrixXd products;  ///< of the scaled columns
  /// A point, and the square of the doublings that lead to it, or 1 if there are fewer.
  std::vector<std::pair<Eigen::Index, double>> tests;
  Eigen::Index last = 0;  ///< of the points that it fits

  /// Nothing if the points cannot tell the terms apart.
  std::optional<Eigen::Vector4d> solve(const Columns& columns) const {
    Eigen::Matrix4d normal = Eigen::Matrix4d::Identity();
    Eigen::Vector4d right = Eigen::Vector4d::Zero(), scale = Eigen::Vector4d::Zero();
    for (int row = 0; row < std::ssize(columns); ++row) {
      right[row] = moments[columns[row]];
      scale[row] = scales[columns[row]];
      for (int column = 0; column < std::ssize(columns); ++column)
        normal(row, column) = products(columns[row], columns[column]);
    }
    if (!normal.allFinite() || normal.determinant() < 1e-12) return std::nullopt;
    return (normal.inverse() * right).cwiseProduct(scale);
  }
};

/// After how many of a parameter's values the points are cut: before the last, and at most twice more.
std::set<size_t> cuts_among(size_t values) {
  const size_t fewest = values >= 5 ? 3 : 2;
  if (values <= fewest) return {};
  return {std::max(fewest, values / 2), std::max(fewest, values * 3 / 4), values - 1};
}

class LawSearch {
 public:
  LawSearch(const Fit& fit, const std::vector<Shape>& shapes)
      : fit_(fit), shapes_(shapes), design_(fit.points.size(), shapes.size() + 1), means_(fit.points.size()) {
    for (Eigen::Index row = 0; row < design_.rows(); ++row) {
      means_[row] = fit.points[row].mean();
      design_(row, 0) = 1;
      for (Eigen::Index column = 1; column < design_.cols(); ++column)
        design_(row, column) = Law{0, {{1, shapes[column - 1].factors}}}.value(fit.points[row].at);
    }
    scaled_means_ = means_.unaryExpr([&](double mean) { return fit.scaled(mean); });
    for (size_t parameter = 0; parameter < fit.drifts.size(); ++parameter) {
      const std::vector<double> values = values_of(fit.points, parameter);
      lowest_.push_back(values.front());
      highest_.push_back(values.back());
      independent_ += static_cast<double>(values.size() - 1);
    }
    // A law's misfit repeats along a grid, and between close neighbours.
    independent_ = std::min({independent_, static_cast<double>(fit.points.size()), 12.0});
    whole_ = fold_of(0, highest_[0]);
    for (size_t parameter = 0; parameter < highest_.size(); ++parameter) {
      const std::vector<double> values = values_of(fit.points, parameter);
      for (const size_t cut : cuts_among(values.size()))
        folds_.push_back(fold_of(parameter, values[cut - 1]));
    }
  }

  std::vector<Judged> run() {
    const int columns = static_cast<int>(design_.cols());
    consider({0});
    for (int column = 1; column < columns; ++column) consider_both({column});
    std::set<int> leads;
    for (const Columns& lead : leaders(1, 3)) leads.insert(lead[0]);
    // Some pair of terms meets any three points.
    for (int a = 1; a < columns && design_.rows() > 3; ++a)
      for (int b = a + 1; b < columns; ++b)
        if (leads.contains(a) || leads.contains(b) || is_usual_sum(shapes_[a - 1], shapes_[b - 1]))
          consider_both({a, b});
    // Each of three parameters may add a term of its own.
    std::set<Columns> triples;
    for (const Columns& pair : leaders(2, highest_.size() > 2 ? 10 : 0))
      for (int column = 1; column < columns; ++column)
        if (const std::set<int> three{pair[0], pair[1], column}; three.size() == 3)
          triples.emplace(three.begin(), three.end());
    for (const Columns& triple : triples) consider_both(triple);
    if (highest_.size() == 1 && !folds_.empty()) consider_no_change();
    return best_laws();
  }

 private:
  /// The nearer a point is to the largest, the more it counts: what holds there is what goes on.
  Fold fold_of(size_t parameter, double largest) const {
    Fold fold{Eigen::VectorXd::Zero(design_.rows())};
    Eigen::VectorXd factors = fold.weights;
    for (Eigen::Index row = 0; row < design_.rows(); ++row) {
      const Setting& at = fit_.points[row].at;
      if (at[parameter] > largest) {
        fold.tests.emplace_back(row, std::pow(std::max(std::log2(at[parameter] / largest), 1.0), 2));
        continue;
      }
      double nearness = 1;
      for (size_t index = 0; index < at.size(); ++index) nearness *= at[index] / highest_[index];
      fold.weights[row] = std::pow(nearness, 1 / static_cast<double>(at.size()));
      factors[row] = std::sqrt(fold.weights[row]) / std::max(std::abs(means_[row]), fit_.smallest_size);
      fold.last = row;
    }
    Eigen::MatrixXd weighted = factors.asDiagonal() * design_;
    fold.scales = weighted.colwise().norm().cwiseInverse();
    weighted = weighted * fold.scales.asDiagonal();
    fold.products = weighted.transpose() * weighted;
    fold.moments = weighted.transpose() * factors.cwiseProduct(means_);
    return fold;
  }

  double squared_error(const Columns& columns, const Eigen::Vector4d& coefficients, Eigen::Index row) const {
    double value = 0;
    for (int index = 0; index < std::ssize(columns); ++index)
      value += coefficients[index] * design_(row, columns[index]);
    return std::pow(fit_.scaled(value) - scaled_means_[row], 2);
  }

  double forward_error(const Fold& fold, const Columns& columns, const Eigen::Vector4d& coefficients) const {
    double sum = 0;
    for (const auto& [row, reach] : fold.tests) sum += squared_error(columns, coefficients, row) / reach;
    return sum / static_cast<double>(fold.tests.size() * folds_.size());
  }

  double residual_of(const Candidate& candidate) const {
    double sum = 0;
    for (Eigen::Index row = 0; row < design_.rows(); ++row)
      sum += whole_.weights[row] * squared_error(candidate.columns, candidate.coefficients, row);
    return sum / whole_.weights.sum();
  }

  void keep(Candidate candidate, double residual, double cost) {
    candidate.misfit = candidate.forward + weight_of_residuals * residual;
    const double evidence =
        std::max(independent_ - static_cast<double>(candidate.columns.size() - 1) / 2, 1.0);
    candidate.score =
        cost +
        evidence / 2 * std::log(candidate.misfit + assumed_variance + weight_of_residuals * fit_.hints.noise);
    if (std::isfinite(candidate.score)) found_.push_back(std::move(candidate));
  }

  void consider_both(Columns terms) {
    consider(terms);
    terms.insert(terms.begin(), 0);
    consider(terms);
  }

  void consider(const Columns& columns) {
    const auto solution = std::ssize(columns) < design_.rows() ? whole_.solve(columns) : std::nullopt;
    if (!solution) return;
    Candidate candidate{columns, *solution};
    double cost = columns[0] == 0 ? 0 : cost_of_no_constant;
    for (int index = 0; index < std::ssize(columns); ++index) {
      // The same law without that coefficient is a candidate too.
      if (columns.size() > 1 && std::abs((*solution)[index] / whole_.scales[columns[index]]) < 1e-7) return;
      if (columns[index] == 0) continue;
      const Shape& shape = shapes_[columns[index] - 1];
      cost += cost_of_term + shape.cost;
      for (const Law::Factor& factor : shape.factors)
        cost += fit_.hints.cost_of_power * std::max(factor.power, 0.0);
    }
    if (solution->minCoeff() < 0 && solution->maxCoeff() > 0) cost += cost_of_cancelling;
    for (const Fold& fold : folds_) {
      const auto coefficients = fold.solve(columns);
      if (!coefficients) return;
      candidate.forward += forward_error(fold, columns, *coefficients);
    }
    const double residual = residual_of(candidate);
    keep(std::move(candidate), residual, cost);
  }

  /// That the last measurement stays. It makes no claim on the points before.
  void consider_no_change() {
    Candidate candidate{{0}, {means_[whole_.last], 0, 0, 0}};
    for (const Fold& fold : folds_)
      candidate.forward += forward_error(fold, {0}, {means_[fold.last], 0, 0, 0});
    const double residual = std::min(residual_of(candidate), candidate.forward);
    keep(std::move(candidate), residual, cost_of_no_change);
  }

  /// The terms of the best candidates so far that have so many.
  std::vector<Columns> leaders(size_t terms, size_t most) {
    std::ranges::stable_sort(found_, {}, &Candidate::score);
    std::vector<Columns> all;
    for (const Candidate& candidate : found_) {
      if (all.size() == most) break;
      Columns columns = candidate.columns;
      std::erase(columns, 0);
      if (columns.size() == terms) all.push_back(std::move(columns));
    }
    return all;
  }

  Law law_of(const Candidate& candidate) const {
    Law law;
    if (!folds_.empty()) law.error = std::sqrt(candidate.forward);
    for (int index = 0; index < std::ssize(candidate.columns); ++index)
      if (const int column = candidate.columns[index]; column == 0)
        law.constant = candidate.coefficients[index];
      else
        law.terms.push_back({candidate.coefficients[index], shapes_[column - 1].factors});
    return law;
  }

  /// Looks outwards from the points, along each parameter and along several.
  bool turns_negative(const Law& law) const {
    if (fit_.is_signed) return false;
    Setting at = lowest_;
    for (const double factor : {0x1p60, 0x1p20, 1024.0, 128.0, 32.0, 8.0, 4.0, 2.0, 1.0})
      for (size_t raised = 1; raised < size_t{1} << at.size(); ++raised)
        for (const Setting* rest : {&lowest_, &highest_}) {
          for (size_t index = 0; index < at.size(); ++index)
            at[index] = (raised >> index & 1) != 0 ? highest_[index] * factor : (*rest)[index];
          if (law.value(at) < -1e-9 * fit_.smallest_size) return true;
        }
    return false;
  }

  std::vector<Judged> best_laws() {
    constexpr size_t most = 500;
    std::ranges::stable_sort(found_, {}, &Candidate::score);
    std::vector<Judged> laws;
    for (const Candidate& candidate : found_) {
      if (laws.size() == most || (!laws.empty() && candidate.score > laws[0].score + 9)) break;
      if (Law law = law_of(candidate); !turns_negative(law))
        laws.push_back({std::move(law), candidate.misfit, candidate.score});
    }
    return laws;
  }

  const Fit& fit_;
  const std::vector<Shape>& shapes_;
  Eigen::MatrixXd design_;
  Eigen::VectorXd means_, scaled_means_;
  Setting lowest_, highest_;
  double independent_ = 1;  ///< how many points the evidence is worth
  Fold whole_;
  std::vector<Fold> folds_;
  std::vector<Candidate> found_;
};

}  // namespace

std::vector<Judged> judge_laws(const Fit& fit, const std::vector<Shape>& shapes) {
  return LawSearch(fit, shapes).run();
}

}  // namespace rankscope::scaling
