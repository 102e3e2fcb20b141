#include "base/fortran_statements.hpp"

#include <gtest/gtest.h>

namespace rankscope {
namespace {

using LineRanges = std::vector<LineRange>;

TEST(FortranStatements, FreeForm) {
  const char* text =
      "a = 1 ! and &\n"
      "call f(a, & ! why\r\n"
      "\n"
      "  ! a comment\n"
      "  'it''s ! &\n"
      "  &here')\n"
      "b = 2\n";
  EXPECT_EQ(continued_statements("x.F90", text), (LineRanges{{2, 6}}));
  EXPECT_EQ(continued_statements("x.c", text), LineRanges());
}

TEST(FortranStatements, FixedForm) {
  const char* text =
      "      call f(a,\n"
      "c    x comment\n"
      "     >       b)\n"
      " 10   a = 1\n"
      "     0b = 2 +\n"
      "\t1 3\n";
  const LineRanges statements = continued_statements("x.f", text);
  EXPECT_EQ(statements, (LineRanges{{1, 3}, {5, 6}}));
  EXPECT_EQ(whole_statements(statements, {2, 2}), (LineRange{1, 3}));
  EXPECT_EQ(whole_statements(statements, {4, 4}), (LineRange{4, 4}));
  EXPECT_EQ(whole_statements(statements, {3, 5}), (LineRange{1, 6}));
}

}  // namespace
}  // namespace rankscope
