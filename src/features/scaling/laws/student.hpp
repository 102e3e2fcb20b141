// Student's t distribution, apart because Boost.Math is slow to compile.
#pragma once

namespace rankscope::scaling {

double student_cdf(double t, double freedom);
double student_quantile(double share, double freedom);

}  // namespace rankscope::scaling
