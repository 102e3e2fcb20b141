#include <gtest/gtest.h>

#include "format/collectives.hpp"

namespace rankscope {
namespace {

TEST(CollectiveNames, EveryFormMeansWhatTheStandardSays) {
  struct Case {
    const char* function;
    const char* blocking_form;
    OpKind kind;
    bool counts_per_peer, nonblocking;
  };
  const Case cases[] = {
      {"MPI_Barrier", "MPI_Barrier", OpKind::barrier, false, false},
      {"MPI_Ibcast_c", "MPI_Bcast", OpKind::one_to_all, false, true},
      {"MPI_Scatter", "MPI_Scatter", OpKind::one_to_all, false, false},
      {"MPI_Igatherv", "MPI_Gatherv", OpKind::all_to_one, true, true},
      {"MPI_Reduce", "MPI_Reduce", OpKind::all_to_one, false, false},
      {"MPIX_Allreduce_init", "MPI_Allreduce", OpKind::all_to_all, false, false},
      {"MPI_Alltoallw_c", "MPI_Alltoallw", OpKind::all_to_all, true, false},
      {"MPI_Reduce_scatter", "MPI_Reduce_scatter", OpKind::all_to_all, true, false},
      {"MPI_Reduce_scatter_block", "MPI_Reduce_scatter_block", OpKind::all_to_all, false, false},
      {"MPI_Iexscan", "MPI_Exscan", OpKind::scan, false, true},
      {"MPI_Ineighbor_allgatherv", "MPI_Neighbor_allgatherv", OpKind::neighbourhood, true, true}};
  for (const Case& expected : cases) {
    SCOPED_TRACE(expected.function);
    const NamedCollective* named = collective_named(expected.function);
    ASSERT_NE(named, nullptr);
    EXPECT_EQ(named->blocking_form, expected.blocking_form);
    EXPECT_EQ(named->kind(), expected.kind);
    EXPECT_EQ(named->counts_per_peer, expected.counts_per_peer);
    EXPECT_EQ(named->nonblocking, expected.nonblocking);
  }
}

TEST(CollectiveNames, LookalikesAreNoCollectives) {
  for (const char* function :
       {"MPI_Reduce_local", "MPI_Alloc_mem", "MPI_Start", "my_Allreduce", "Barrier", ""})
    EXPECT_EQ(collective_named(function), nullptr) << function;
}

}  // namespace
}  // namespace rankscope
