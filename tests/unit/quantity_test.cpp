// Times and ranks as people type them.
#include "support/answer.hpp"

namespace rankscope::test {
namespace {

TEST(ParseTime, KnowsItsUnits) {
  const std::map<std::string, Time> times = {{"7ns", 7},
                                             {"300us", 300'000},
                                             {"300µs", 300'000},
                                             {" 20 ms ", 20'000'000},
                                             {"1.5s", 1'500'000'000},
                                             {"2", 2'000'000'000},
                                             {"2min", 120'000'000'000},
                                             {"1h", 3'600'000'000'000},
                                             {"1e-3s", 1'000'000},
                                             {"0", 0}};
  for (const auto& [text, time] : times) EXPECT_EQ(parse_time(text, "--from"), time) << text;
}

TEST(ParseTime, NamesTheOptionAndTheTextThatItRefuses) {
  for (const std::string text : {"", "s", "-1s", "1x", "1s2", "nan", "inf", "1e30s", "1,5s"})
    EXPECT_PRED2(contains, error_of([&] { parse_time(text, "--from"); }),
                 "--from: '" + text + "' is not a time");
}

TEST(ParseRanks, SortsAndMergesRanges) {
  EXPECT_EQ(parse_ranks("7,0-3,2", "--ranks", 8), (std::vector{0, 1, 2, 3, 7}));
  EXPECT_EQ(parse_ranks(" 4 - 5, 5-5", "--ranks", 8), (std::vector{4, 5}));
}

TEST(ParseRanks, RefusesWhatIsNoRank) {
  for (const char* text : {"", "-1", "3-1", "1-", "1,,2", "1-2-3", "x", "1.5", "99999999999999999999"})
    EXPECT_PRED2(contains, error_of([&] { parse_ranks(text, "--ranks", 8); }), "is not a rank") << text;
  EXPECT_PRED2(contains, error_of([] { parse_ranks("0-8", "--ranks", 8); }), "no rank 8; the last is 7");
}

}  // namespace
}  // namespace rankscope::test
