// Fits every candidate law by least squares on relative errors, and weighs it by its simplicity and by how
// well it predicts each point from the others.
#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <set>

#include "base/statistics.hpp"
#include "features/scaling/laws/law.hpp"
#include "features/scaling/laws/shapes.hpp"

namespace rankscope::scaling {
namespace {

/// Counts as one more residual, so that a law that meets three points by luck is not taken to be exact.
constexpr double assumed_variance = 0.01 * 0.01;
constexpr double cost_of_term = 1;
constexpr double cost_of_cancelling = 1;
/// Nearly every cost has a fixed part, often a small one: Amdahl's law is more common than a perfect 1/p.
constexpr double cost_of_no_constant = 2;
constexpr int no_shape = -1;

/// The points, each divided by its size.
struct Sample {
  Eigen::VectorXd sizes, means;
  double repeat_squares = 0, repeat_freedom = 0;  ///< of the means, as the repeats tell
};

struct Candidate {
  bool has_constant = true;
  std::array<int, 2> shapes{no_shape, no_shape};
  Eigen::Vector3d coefficients = Eigen::Vector3d::Zero();
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
  double squares = 0;   ///< of the residuals
  double left_out = 0;  ///< the squares of the errors at each point, when it is left out
  double cost = 0;
  double score = 0;  ///< minus the logarithm of its weight

  int terms() const { return (shapes[0] != no_shape ? 1 : 0) + (shapes[1] != no_shape ? 1 : 0); }
  int unknowns() const { return terms() + (has_constant ? 1 : 0); }
  /// The evidence for a law grows with the points that were not spent on its coefficients.
  double score_for(double points) const {
    return cost + (std::max(points - unknowns(), 1.0) + 1) / 2 * std::log(left_out + assumed_variance);
  }
};

/// A value near 0 would else have all the weight.
double smallest_size_of(std::span<const Point> points) {
  std::vector<double> sizes;
  sizes.reserve(points.size());
  double largest = 0;
  for (const Point& point : points) {
    sizes.push_back(std::abs(point.mean()));
    for (const double value : point.values) largest = std::max(largest, std::abs(value));
  }
  const double median = quantile(std::move(sizes), 0.5, std::greater());
  return (median > largest * 1e-6 ? median : largest) / 4;
}

Sample sample_of(std::span<const Point> points, Fit& fit) {
  const auto count = std::ssize(points);
  Sample sample{Eigen::VectorXd(count), Eigen::VectorXd(count)};
  for (Eigen::Index index = 0; index < count; ++index) {
    const Point& point = points[index];
    const double mean = point.mean();
    const double size = sample.sizes[index] = std::max(std::abs(mean), fit.smallest_size);
    const auto repeats = static_cast<double>(point.values.size());
    sample.means[index] = mean / size;
    double squares = 0;
    for (const double value : point.values) squares += std::pow((value - mean) / size, 2);
    sample.repeat_squares += squares / repeats;
    sample.repeat_freedom += repeats - 1;
    fit.repeat_variance += squares * (1 - 1 / repeats);
  }
  fit.repeat_variance /= std::max(sample.repeat_freedom, 1.0);
  return sample;
}

/// A law's misfit repeats along a grid, so a grid is worth no more points than one row and one column.
double independent_points(std::span<const Point> points) {
  size_t cross = 1;
  for (size_t parameter = 0; parameter < points[0].at.size(); ++parameter) {
    std::set<double> values;
    for (const Point& point : points) values.insert(point.at[parameter]);
    cross += values.size() - 1;
  }
  return static_cast<double>(std::min(cross, points.size()));
}

/// Looks outwards from the points, along each parameter and along both.
bool turns_negative(const Law& law, const Fit& fit) {
  const bool has_negative =
      law.constant < 0 ||
      std::ranges::any_of(law.terms, [](const Law::Term& term) { return term.coefficient < 0; });
  if (fit.is_signed || (!has_negative && std::ranges::min(fit.lowest) >= 1)) return false;
  Setting at = fit.lowest;
  for (const double factor : {0x1p60, 0x1p20, 1024.0, 128.0, 32.0, 8.0, 4.0, 2.0, 1.0})
    for (size_t raised = 1; raised < size_t{1} << at.size(); ++raised)
      for (const Setting* rest : {&fit.lowest, &fit.highest}) {
        for (size_t index = 0; index < at.size(); ++index)
          at[index] = (raised >> index & 1) != 0 ? fit.highest[index] * factor : (*rest)[index];
        if (law.value(at) < -1e-9 * fit.smallest_size) return true;
      }
  return false;
}

/// Do the points rise, or fall, at every step and more than fourfold in all? Any constant then misses some
/// point by a factor of two, though with so few points a rough law may fail the F test.
bool has_steep_trend(std::span<const Point> points) {
  bool rises = true, falls = true;
  double least = INFINITY, most = 0;
  for (const Point& a : points) {
    least = std::min(least, a.mean());
    most = std::max(most, a.mean());
    for (const Point& b : points) {
      if (&a == &b || !std::ranges::equal(a.at, b.at, std::less_equal())) continue;
      rises = rises && a.mean() < b.mean();
      falls = falls && a.mean() > b.mean();
    }
  }
  return points.size() > 2 && rises != falls && least > 0 && most > 4 * least;
}

/// Relative errors forgive a law that is far too low, so one may lie below the highest point even at twice
/// its size.
bool falls_short(const Law& law, std::span<const Point> points, const Fit& fit) {
  const Point& highest = *std::ranges::max_element(points, {}, &Point::mean);
  Setting beyond = fit.highest;
  for (double& value : beyond) value *= 2;
  return highest.at == fit.highest && law.value(beyond) < highest.mean();
}

class LawSearch {
 public:
  LawSearch(std::span<const Point> points, Fit& fit)
      : sample_(sample_of(points, fit)),
        shapes_(all_shapes(fit.lowest, fit.highest)),
        count_(static_cast<double>(points.size())),
        columns_(points.size(), shapes_.size()),
        design_(points.size(), 3) {
    for (Eigen::Index shape = 0; shape < columns_.cols(); ++shape) {
      const Law law{0, {{1, shapes_[shape].factors}}};
      for (Eigen::Index row = 0; row < columns_.rows(); ++row)
        columns_(row, shape) = law.value(points[row].at) / sample_.sizes[row];
    }
  }

  /// Best first. The constant is always among them.
  std::vector<Candidate> run() {
    consider({});
    const int shapes = static_cast<int>(shapes_.size());
    for (int shape = 0; shape < shapes; ++shape) consider_both(shape, no_shape);
    std::ranges::stable_sort(found_, {}, &Candidate::score);
    std::vector<bool> leads(shapes);
    for (size_t index = 0; index < std::min<size_t>(found_.size(), 3); ++index)
      if (found_[index].terms() > 0) leads[found_[index].shapes[0]] = true;
    for (int a = 0; a < shapes; ++a)
      for (int b = a + 1; b < shapes; ++b)
        if (leads[a] || leads[b] || is_usual_sum(shapes_[a], shapes_[b])) consider_both(a, b);
    std::ranges::stable_sort(found_, {}, &Candidate::score);
    return std::move(found_);
  }

  Law law_of(const Candidate& candidate) const {
    Law law{candidate.coefficients[0], {}, std::sqrt(candidate.left_out / count_)};
    for (int term = 0; term < candidate.terms(); ++term)
      law.terms.push_back({candidate.coefficients[term + 1], shapes_[candidate.shapes[term]].factors});
    return law;
  }

  Rival rival_of(const Candidate& candidate, double weight) const {
    const double freedom = count_ - candidate.unknowns() + 1;
    const double of_repeats = sample_.repeat_squares / std::max(sample_.repeat_freedom, 1.0);
    // The residuals of a law that was picked for its fit are too small; those of points left out are not.
    const double squares = candidate.left_out / count_ * (freedom - 1);
    Rival rival{law_of(candidate), weight, std::max((squares + assumed_variance) / freedom, of_repeats),
                freedom};
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 3; ++column)
        rival.covariance[row][column] = candidate.covariance(row, column);
    return rival;
  }

  /// Does it explain more of the points' spread than noise would, by an F test at 5%?
  bool beats_constant(const Candidate& candidate, const Candidate& constant) const {
    const double freedom = std::max(count_ - candidate.terms(), 1.0) + sample_.repeat_freedom;
    const double noise = (candidate.squares + sample_.repeat_squares + assumed_variance) / freedom;
    return (constant.squares - candidate.squares) / candidate.terms() >
           noise * std::pow(student_quantile(0.975, freedom), 2);
  }

 private:
  void consider_both(int first, int second) {
    for (const bool has_constant : {false, true}) consider({has_constant, {first, second}});
  }

  void consider(Candidate candidate) {
    if (candidate.unknowns() >= count_ || !solve(candidate)) return;
    for (int term = 0; term < candidate.terms(); ++term)
      candidate.cost += cost_of_term + shapes_[candidate.shapes[term]].cost;
    if (candidate.coefficients.minCoeff() < 0 && candidate.coefficients.maxCoeff() > 0)
      candidate.cost += cost_of_cancelling;
    if (!candidate.has_constant) candidate.cost += cost_of_no_constant;
    candidate.score = candidate.score_for(count_);
    found_.push_back(candidate);
  }

  /// False if the points cannot tell its terms apart, or cannot once one is left out.
  bool solve(Candidate& candidate) {
    design_.setZero();
    if (candidate.has_constant) design_.col(0) = sample_.sizes.cwiseInverse();
    for (int term = 0; term < candidate.terms(); ++term)
      design_.col(term + 1) = columns_.col(candidate.shapes[term]);
    Eigen::Vector3d scales = Eigen::Vector3d::Zero();
    for (int column = candidate.has_constant ? 0 : 1; column <= candidate.terms(); ++column)
      design_.col(column) *= scales[column] = 1 / design_.col(column).norm();
    Eigen::Matrix3d normal = design_.transpose().lazyProduct(design_);
    normal.diagonal().setOnes();
    if (!scales.allFinite() || normal.determinant() < 1e-10) return false;
    const Eigen::Matrix3d inverse = normal.inverse();
    const Eigen::Vector3d moments = design_.transpose().lazyProduct(sample_.means);
    const Eigen::Vector3d solution = inverse * moments;
    for (Eigen::Index index = 0; index < design_.rows(); ++index) {
      const Eigen::Vector3d row = design_.row(index);
      const double residual = sample_.means[index] - row.dot(solution);
      const double unexplained = 1 - row.dot(inverse * row);
      if (unexplained < 1e-9) return false;
      candidate.squares += residual * residual;
      candidate.left_out += std::pow(residual / unexplained, 2);
    }
    // The same law without that coefficient is a candidate too.
    if (candidate.unknowns() > 1 && (solution.array().abs() > 1e-7).count() < candidate.unknowns())
      return false;
    candidate.coefficients = solution.cwiseProduct(scales);
    candidate.covariance = inverse.cwiseProduct(scales * scales.transpose());
    return std::isfinite(candidate.left_out);
  }

  Sample sample_;
  std::vector<Shape> shapes_;
  double count_;
  Eigen::MatrixXd columns_;
  Eigen::MatrixX3d design_;
  std::vector<Candidate> found_;
};

std::vector<Rival> rivals_among(std::vector<Candidate> candidates, const LawSearch& search, const Fit& fit,
                                double points) {
  constexpr size_t most_rivals = 500;
  for (Candidate& candidate : candidates) candidate.score = candidate.score_for(points);
  std::ranges::stable_sort(candidates, {}, &Candidate::score);
  std::vector<Rival> rivals;
  double total = 0;
  double best = INFINITY;
  for (const Candidate& candidate : candidates) {
    if (candidate.score > best + 9 || rivals.size() == most_rivals) break;
    if (turns_negative(search.law_of(candidate), fit)) continue;
    best = std::min(best, candidate.score);
    total += rivals.emplace_back(search.rival_of(candidate, std::exp(best - candidate.score))).weight;
  }
  for (Rival& rival : rivals) rival.weight /= total;
  return rivals;
}

}  // namespace

Fit fit_law(std::span<const Point> points) {
  Fit fit{.law = {points[0].mean()},
          .lowest = points[0].at,
          .highest = points[0].at,
          .smallest_size = smallest_size_of(points)};
  for (const Point& point : points) {
    fit.is_signed |= std::ranges::min(point.values) < 0;
    for (size_t index = 0; index < point.at.size(); ++index) {
      fit.lowest[index] = std::min(fit.lowest[index], point.at[index]);
      fit.highest[index] = std::max(fit.highest[index], point.at[index]);
    }
  }
  if (points.size() == 1) return fit;
  const bool has_interval = points.size() > 2;
  if (fit.smallest_size == 0) {
    fit.law.error = 0;
    if (has_interval) fit.rivals = {{fit.law, 1}};
    return fit;
  }
  LawSearch search(points, fit);
  const std::vector<Candidate> candidates = search.run();
  const auto constant = std::ranges::find(candidates, 0, &Candidate::terms);
  if (constant == candidates.end()) return fit;  // the values are too large or too small to square
  const bool is_steep = has_steep_trend(points);
  const auto last = is_steep ? candidates.end() : constant;
  const auto is_sound = [&](const Candidate& candidate) {
    // Some pair of terms meets any three points.
    return (candidate.terms() == 1 || points.size() > 3) && !turns_negative(search.law_of(candidate), fit) &&
           (is_steep ? candidate.squares < constant->squares : search.beats_constant(candidate, *constant));
  };
  auto chosen = std::find_if(candidates.begin(), last, [&](const Candidate& candidate) {
    return is_sound(candidate) && !(is_steep && falls_short(search.law_of(candidate), points, fit));
  });
  if (chosen == last) chosen = std::find_if(candidates.begin(), last, is_sound);
  fit.law = search.law_of(chosen != last ? *chosen : *constant);
  if (has_interval) fit.rivals = rivals_among(candidates, search, fit, independent_points(points));
  return fit;
}

}  // namespace rankscope::scaling
