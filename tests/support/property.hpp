// Property tests that try the same cases on every run, unless RC_PARAMS gives another seed.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace rankscope::test {

/// `property` draws its input with `pick` or any RapidCheck generator, and checks it with RC_ASSERT.
inline void check_property(int cases, const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1", 0);
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

/// From `lowest` to `highest`, both included.
inline int pick(int lowest, int highest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(lowest, highest + 1));
}

}  // namespace rankscope::test
