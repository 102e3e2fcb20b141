#include "report/plot.hpp"

#include <gtest/gtest.h>

namespace rankscope {
namespace {

TEST(Plot, PutsDecadesEvenlyOnALogAxisAndLeavesOutZero) {
  const Plot plot{.x = {"n", true},
                  .y = {"t"},
                  .series = {{"flat", {{0, 9}, {1, 0}, {100, 0}}}, {"seen", {{10, 2}, {100, 4}}, false}},
                  .columns = 9,
                  .rows = 3};
  EXPECT_EQ(draw_plot(plot),
            "t\n"
            "4 |        o\n"
            "2 |    o\n"
            "0 |*.......*\n"
            "  ++---+---+\n"
            "   1  10  100\n"
            "   n (log scale)\n"
            "* flat\n"
            "o seen\n");
}

TEST(Plot, DrawsOnePointAndNothingForNone) {
  EXPECT_EQ(draw_plot({.x = {"n"}, .y = {"t"}, .series = {{"", {{3, 7}}}}, .columns = 3, .rows = 2}),
            "t\n  |\n7 |*\n  ++--\n   3\n   n\n");
  EXPECT_EQ(draw_plot({.x = {"n", true}, .series = {{"", {{-1, 7}}}}}), "");
}

}  // namespace
}  // namespace rankscope
