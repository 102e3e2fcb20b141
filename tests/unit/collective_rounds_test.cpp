// The rounds of each collective pair up, carry the data where it must go, and move the bytes that theory
// gives.
#include <gtest/gtest.h>

#include <bitset>

#include "engine/replay/collectives.hpp"

namespace rankscope::simulation {
namespace {

constexpr int most_members = 70;
using Heard = std::bitset<most_members>;

/// Whose data can have reached each member. A round that does not pair up is a failure.
std::vector<Heard> spread_by(const Schedule& schedule, int members) {
  std::vector<Heard> heard(members);
  for (int member = 0; member < members; ++member) heard[member].set(member);
  for (int index = 0; index < schedule.rounds(); ++index) {
    const std::vector<Heard> before = heard;
    for (int member = 0; member < members; ++member) {
      const Round round = schedule.round(member, index);
      EXPECT_TRUE(round.to == -1 || (round.to != member && schedule.round(round.to, index).from == member));
      EXPECT_TRUE(round.from == -1 || schedule.round(round.from, index).to == member);
      if (round.from != -1) heard[member] |= before.at(round.from);
    }
  }
  return heard;
}

Heard needed_by(Operation operation, int member, int members, int root) {
  using enum Operation;
  if (operation == broadcast || operation == scatter) return Heard().set(root);
  if ((operation == reduce || operation == gather) && member != root) return {};
  return Heard().set() >> (most_members - (operation == scan ? member + 1 : members));
}

/// The bytes that a member sends, less those that it receives if `net`.
double bytes_from(const Schedule& schedule, int member, bool net = false) {
  double bytes = 0;
  for (int index = 0; index < schedule.rounds(); ++index) {
    const Round round = schedule.round(member, index);
    if (round.to != -1) bytes += round.bytes * round.messages;
    if (net && round.from != -1) bytes -= schedule.round(round.from, index).bytes;
  }
  return bytes;
}

TEST(CollectiveRounds, PairUpAndBringEachMemberWhatItNeeds) {
  using enum Operation;
  for (const Operation operation :
       {barrier, broadcast, reduce, allreduce, gather, scatter, allgather, alltoall, reduce_scatter, scan}) {
    for (int members = 1; members <= most_members; ++members) {
      for (const int64_t bytes : {8, 1 << 20}) {
        SCOPED_TRACE(testing::Message() << "operation " << int(operation) << ", " << members << " members");
        const int root = members / 3;
        const Schedule schedule(operation, members, root, bytes, bytes);
        ASSERT_LE(schedule.rounds(), 64);
        const std::vector<Heard> heard = spread_by(schedule, members);
        for (int member = 0; member < members; ++member)
          ASSERT_TRUE((needed_by(operation, member, members, root) & ~heard[member]).none());
      }
    }
  }
}

TEST(CollectiveRounds, EachBlockIsDeliveredOnce) {
  for (int members = 2; members <= most_members; ++members) {
    const int all = 10 * members, others = all - 10;
    for (int member = 0; member < members; ++member) {
      const int kept = member == 1 ? -others : 10;
      EXPECT_EQ(bytes_from(Schedule(Operation::gather, members, 1, 10, all), member, true), kept);
      EXPECT_EQ(bytes_from(Schedule(Operation::scatter, members, 1, all, 10), member, true), -kept);
      EXPECT_EQ(bytes_from(Schedule(Operation::allgather, members, 0, 10, all), member), others);
      EXPECT_EQ(bytes_from(Schedule(Operation::alltoall, members, 0, all, all), member), others);
    }
  }
  EXPECT_EQ(bytes_from(Schedule(Operation::alltoall, 65536, 0, 65536, 65536), 9), 65535);
}

TEST(CollectiveRounds, LargeSumsMoveTheirBufferLessThanTwice) {
  EXPECT_EQ(bytes_from(Schedule(Operation::allreduce, 16, 0, 64, 64), 5), 4 * 64);
  EXPECT_EQ(bytes_from(Schedule(Operation::allreduce, 16, 0, 160000, 160000), 5), 2 * 150000);
  EXPECT_EQ(bytes_from(Schedule(Operation::reduce_scatter, 16, 0, 160, 10), 5), 150);
}

TEST(CollectiveRounds, FunctionsAreKnownInAllTheirForms) {
  using enum Operation;
  const std::pair<const char*, Operation> cases[] = {{"MPI_Ibcast", broadcast},
                                                     {"MPI_Allreduce_init", allreduce},
                                                     {"MPI_Reduce_c", reduce},
                                                     {"MPI_Reduce_scatter_block", reduce_scatter},
                                                     {"MPI_Allgatherv", allgather},
                                                     {"MPI_Gatherv", gather},
                                                     {"MPI_Iscatterv", scatter},
                                                     {"MPI_Alltoallw", alltoall},
                                                     {"MPI_Exscan", scan},
                                                     {"MPI_Ineighbor_allgather", neighbourhood},
                                                     {"MPI_Comm_split", allgather},
                                                     {"MPI_Comm_free", local},
                                                     {"MPI_File_write_all", barrier},
                                                     {"MPI_Win_fence", barrier}};
  for (const auto& [function, operation] : cases) EXPECT_EQ(operation_of(function), operation) << function;
}

}  // namespace
}  // namespace rankscope::simulation
