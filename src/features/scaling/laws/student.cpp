#include "features/scaling/laws/student.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace rankscope::scaling {

namespace policies = boost::math::policies;
using Student = boost::math::students_t_distribution<
    double, policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                             policies::overflow_error<policies::ignore_error>>>;

double student_cdf(double t, double freedom) { return cdf(Student(freedom), t); }
double student_quantile(double share, double freedom) { return quantile(Student(freedom), share); }

}  // namespace rankscope::scaling
