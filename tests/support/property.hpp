// Property tests that try the same cases on every run, unless RC_PARAMS gives other seeds.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace rankscope::test {

/// `property` draws its input with `pick` or any RapidCheck generator, and checks it with RC_ASSERT. The
/// cases are spread over several seeds, from that in RC_PARAMS or else from 1, and each seed gets at
/// least 10.
inline void check_property(int cases, const std::function<void()>& property) {
  constexpr int seeds = 4;
  constexpr int fewest_cases = 10;
  setenv("RC_PARAMS", "seed=1", 0);
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = std::max(cases / seeds, fewest_cases);
  for (int round = 0; round < seeds; ++round, ++parameters.seed) {
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
    if (result.is<rc::detail::SuccessResult>()) continue;
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    ADD_FAILURE() << "With seed " << parameters.seed << ": " << message.str();
    return;
  }
}

/// From `lowest` to `highest`, both included.
inline int pick(int lowest, int highest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(lowest, highest + 1));
}

}  // namespace rankscope::test
