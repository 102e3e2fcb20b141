// Boost.Math is slow to compile, so no other source includes it.
#include "base/statistics.hpp"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace rankscope {
namespace {

namespace policies = boost::math::policies;
using InDoubles =
    policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>>;
using Student = boost::math::students_t_distribution<double, InDoubles>;
using Fisher = boost::math::fisher_f_distribution<double, InDoubles>;

}  // namespace

double student_cdf(double t, double freedom) { return cdf(Student(freedom), t); }

double student_quantile(double share, double freedom) {
  return boost::math::quantile(Student(freedom), share);
}

double f_tail(double f, double between_freedom, double within_freedom) {
  return cdf(complement(Fisher(between_freedom, within_freedom), f));
}

double unit_gamma_cdf(double shape, double value) {
  return boost::math::gamma_p(shape, shape * value, InDoubles());
}

}  // namespace rankscope
