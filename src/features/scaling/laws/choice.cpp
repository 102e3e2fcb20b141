// Which of the weighed laws is given, which factors several parameters get, and whether the law changes at a
// point.
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "base/statistics.hpp"
#include "features/scaling/laws/search.hpp"

namespace rankscope::scaling {
namespace {

/// A value near 0 would else have all the weight.
double smallest_size_of(std::span<const Point> points) {
  std::vector<double> sizes;
  sizes.reserve(points.size());
  double largest = 0;
  for (const Point& point : points) {
    sizes.push_back(std::abs(point.mean()));
    for (const double value : point.values) largest = std::max(largest, std::abs(value));
  }
  const double typical = std::max(sizes.back(), quantile(sizes, 0.5, std::greater()) / 16);
  return (sizes.back() > largest * 1e-9 ? typical : largest) / 16;
}

/// All but the laws.
Fit bare_fit(std::span<const Point> points, std::vector<double> drifts) {
  Fit fit{.law = {points.back().mean()},
          .points = {points.begin(), points.end()},
          .drifts = std::move(drifts),
          .smallest_size = smallest_size_of(points)};
  double freedom = 0;
  for (const Point& point : points) {
    const double mean = point.mean();
    fit.is_signed |= std::ranges::min(point.values) < 0;
    freedom += static_cast<double>(point.values.size() - 1);
    for (const double value : point.values)
      if (value != mean)
        fit.repeat_variance += std::pow((value - mean) / std::max(std::abs(mean), fit.smallest_size), 2);
  }
  fit.repeat_variance /= std::max(freedom, 1.0);
  return fit;
}

/// Products of all factors would be too many. So a parameter keeps the common ones, and those that do best
/// along the lines of points on which only it varies.
std::vector<PricedFactor> likely_factors(const Fit& fit, size_t parameter) {
  const std::vector<double> values = values_of(fit.points, parameter);
  if (values.size() == 1) return {};
  std::vector<PricedFactor> factors = all_factors(values.back());
  if (fit.drifts.size() == 1) return factors;
  std::map<Setting, std::vector<Point>, std::greater<>> lines;
  for (const Point& point : fit.points) {
    Setting rest = point.at;
    rest[parameter] = 0;
    lines[rest].push_back({{point.at[parameter]}, point.values});
  }
  std::map<Law::Factor, double> support;
  for (int used = 0; const auto& [rest, points] : lines) {
    const Fit line = bare_fit(points, {0});
    if (points.size() < 3 || line.smallest_size == 0) continue;
    const std::vector<Judged> laws = judge_laws(line, shapes_of({factors}));
    for (const Judged& one : laws)
      for (const Law::Term& term : one.law.terms)
        support[term.factors[0]] += std::exp(laws[0].score - one.score);
    if (++used == 5) break;
  }
  std::ranges::stable_sort(factors, {}, [&](const PricedFactor& one) {
    return std::tuple(one.oddness > 0, -support[one.factor], one.oddness);
  });
  factors.resize(fit.drifts.size() == 2 ? 10 : 6);
  return factors;
}

double weighted_median(std::span<const double> values, std::span<const Rival> rivals) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return values[index]; });
  double below = 0;
  for (const size_t index : order) {
    below += rivals[index].weight;
    if (below >= 0.5) return values[index];
  }
  return values[order.back()];
}

/// The likeliest law may still be an outlier among many that are nearly as likely. So this is the likeliest
/// of those that are near the middle of all, when each parameter grows fourfold.
size_t central_rival(const Fit& fit) {
  Setting highest;
  for (size_t parameter = 0; parameter < fit.drifts.size(); ++parameter)
    highest.push_back(values_of(fit.points, parameter).back());
  std::vector<double> distances(fit.rivals.size()), values(fit.rivals.size());
  for (size_t parameter = 0; parameter < highest.size(); ++parameter) {
    Setting at = highest;
    at[parameter] *= 4;
    std::ranges::transform(fit.rivals, values.begin(),
                           [&](const Rival& one) { return fit.scaled(one.law.value(at)); });
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return 0;
    const double middle = weighted_median(values, fit.rivals);
    for (size_t index = 0; index < values.size(); ++index)
      distances[index] += std::abs(values[index] - middle);
  }
  const double near = std::ranges::min(distances) + 0.02;
  return std::ranges::find_if(distances, [&](double distance) { return distance <= near; }) -
         distances.begin();
}

/// Among so many laws one may meet noisy points by luck, and so hide their noise. A parabola through the
/// logarithms of the last few points cannot. But the law may bend where that does not, so the less counts.
double scatter_of(const Fit& fit) {
  const auto points = std::span(fit.points).last(std::min<size_t>(fit.points.size(), 6));
  const auto count = std::ssize(points);
  if (fit.drifts.size() > 1 || count < 3) return 0;
  Eigen::MatrixXd powers(count, std::min<Eigen::Index>(count - 1, 3));
  Eigen::VectorXd values(count);
  double of_law = 0;
  for (Eigen::Index row = 0; row < count; ++row) {
    values[row] = fit.scaled(points[row].mean());
    of_law += std::pow(fit.scaled(fit.law.value(points[row].at)) - values[row], 2);
    for (Eigen::Index power = 0; power < powers.cols(); ++power)
      powers(row, power) = std::pow(std::log(points[row].at[0] / points.back().at[0]), power);
  }
  const double of_curve = (powers * powers.householderQr().solve(values) - values).squaredNorm();
  return std::min(of_curve / static_cast<double>(count - powers.cols()),
                  4 * of_law / static_cast<double>(count - 2));
}

struct Piece {
  Fit fit;
  double misfit = 0;
};

Piece one_law_for(std::span<const Point> points, const std::vector<double>& drifts, Hints hints) {
  Fit fit = bare_fit(points, drifts);
  fit.hints = hints;
  if (points.size() == 1 || fit.smallest_size == 0) {
    if (points.size() > 2) fit.law.error = 0;
    return {std::move(fit)};
  }
  std::vector<std::vector<PricedFactor>> factors;
  factors.reserve(drifts.size());
  for (size_t parameter = 0; parameter < drifts.size(); ++parameter)
    factors.push_back(likely_factors(fit, parameter));
  const std::vector<Judged> laws = judge_laws(fit, shapes_of(factors));
  if (laws.empty()) return {std::move(fit)};
  // Counts, unlike times, may follow a law exactly.
  if (const auto exact = std::ranges::find_if(laws, [](const Judged& one) { return one.misfit < 1e-12; });
      exact != laws.end()) {
    fit.law = exact->law;
    return {std::move(fit)};
  }
  double total = 0;
  for (const Judged& one : laws)
    total += fit.rivals.emplace_back(Rival{one.law, std::exp(laws[0].score - one.score)}).weight;
  for (Rival& rival : fit.rivals) rival.weight /= total;
  const Judged& chosen = laws[central_rival(fit)];
  fit.law = chosen.law;
  fit.scatter = scatter_of(fit);
  return {std::move(fit), chosen.misfit};
}

}  // namespace

Fit fit_law(std::span<const Point> points, const std::vector<double>& drifts, Hints hints) {
  Piece best = one_law_for(points, drifts, hints);
  // Two laws must each do four times as well as one, since some cut will do a little better by luck.
  const double allowed = best.misfit / 16 - assumed_variance / 4 - best.fit.repeat_variance - hints.noise;
  if (drifts.size() > 1 || allowed <= 0) return std::move(best.fit);
  constexpr size_t fewest = 3, most_cuts = 12;
  const bool is_signed = best.fit.is_signed;
  // Some law with a term meets any three points.
  const auto is_convincing = [&](const Piece& piece) {
    return piece.misfit <= allowed && (piece.fit.points.size() > fewest || piece.fit.law.terms.empty());
  };
  double least = INFINITY;
  for (size_t cut = fewest; cut + fewest <= points.size(); cut += 1 + points.size() / (2 * most_cuts)) {
    Piece upper = one_law_for(points.subspan(cut), drifts, hints);
    if (!is_convincing(upper)) continue;
    const Piece lower = one_law_for(points.first(cut), drifts, hints);
    if (!is_convincing(lower) || lower.misfit + upper.misfit >= least) continue;
    least = lower.misfit + upper.misfit;
    best = std::move(upper);
    best.fit.earlier = lower.fit.law;
    best.fit.is_signed = is_signed;
  }
  return std::move(best.fit);
}

}  // namespace rankscope::scaling
