// The waits of a closed queue, against the textbook's sums.
#include "features/scaling/resources.hpp"

#include <gtest/gtest.h>

namespace rankscope::scaling {
namespace {

TEST(QueueingTime, IsThatOfTheMachineRepairman) {
  // With two entities, one server and equal times, none, one or both are there with odds 1 : 2 : 2.
  EXPECT_NEAR(queueing_time(2, 1, 1, 1), 0.4 / 0.8, 1e-12);
  EXPECT_EQ(queueing_time(3, 3, 1, 1), 0);
}

TEST(QueueingTime, FillsTheRoundOnceTheResourceIsAlwaysFull) {
  for (const double entities : {500.0, 1e6})
    EXPECT_NEAR(queueing_time(entities, 2, 4, 20), entities * 4 / 2 - 4 - 20, 1e-6);
}

}  // namespace
}  // namespace rankscope::scaling
