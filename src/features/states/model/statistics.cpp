#include "features/states/model/statistics.hpp"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <numeric>

namespace rankscope::model {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, InDoubles>;

}  // namespace

double t_for_95(double freedom) { return quantile(Student(freedom), 0.975); }

double t_tail(double t, double freedom) { return cdf(complement(Student(freedom), t)); }

double f_tail(double f, double between_freedom, double within_freedom) {
  return cdf(
      complement(boost::math::fisher_f_distribution<double, InDoubles>(between_freedom, within_freedom), f));
}

double unit_gamma_cdf(double shape, double value) { return boost::math::gamma_p(shape, shape * value); }

Ratio estimate_ratio(std::span<const double> parts, std::span<const double> wholes) {
  const double whole = std::reduce(wholes.begin(), wholes.end());
  if (whole <= 0) return {};
  Ratio ratio{.value = std::reduce(parts.begin(), parts.end()) / whole, .freedom = -1};
  double squares = 0, products = 0, last = 0;
  for (size_t batch = 0; batch < parts.size(); ++batch) {
    if (wholes[batch] <= 0) continue;
    const double residual = parts[batch] - ratio.value * wholes[batch];
    squares += residual * residual;
    products += residual * last;
    last = residual;
    ++ratio.freedom;
  }
  if (ratio.freedom > 0) ratio.variance = squares / (whole * whole) * (ratio.freedom + 1) / ratio.freedom;
  if (squares > 0) ratio.correlation = products / squares;
  return ratio;
}

}  // namespace rankscope::model
