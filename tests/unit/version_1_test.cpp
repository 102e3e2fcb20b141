// Files in format version 1. The recording is held against what follows from tests/fixtures/v1/program.c.
#include "features/common/feature.hpp"
#include "features/patterns/language/language.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "trace/logs/native.hpp"

namespace rankscope::test {
namespace {

Trace recorded() {
  return read_native(fixture("v1/trace"), std::nullopt, of_all_features(&Feature::streams));
}

TEST(Version1, OpensWhole) {
  const Trace trace = recorded();
  EXPECT_EQ(trace.warnings, std::vector<std::string>());
  const Answer info(trace, "info");
  EXPECT_EQ(info.number("summary", "complete"), 1);
  EXPECT_EQ(info.number("summary", "ranks"), 2);
  // Init and Finalize, then exchange, poll_in_vain and in_reverse.
  EXPECT_EQ(info.number("summary", "calls"), 4 + 6 + (8 + 3) + 10);
  EXPECT_EQ(info.number("summary", "messages"), 5);
  EXPECT_EQ(info.number("summary", "unmatched"), 0);
}

TEST(Version1, MessagesHaveTheirRealSizesAndWorldRanks) {
  const Answer messages(recorded(), "messages");
  EXPECT_EQ(messages.number("pairs", "bytes", {{"source", 0}, {"destination", 1}}), 4 + 8 + 12);
  EXPECT_EQ(messages.number("pairs", "bytes", {{"source", 1}, {"destination", 0}}), 8 + 32);
}

TEST(Version1, SitesHaveTheirLinesWithoutTheBinary) {
  const Answer profile(recorded(), "profile");
  const Where polls = {{"function", "MPI_Test"}};
  EXPECT_EQ(profile.number("sites", "calls", polls), 5);
  EXPECT_TRUE(profile.text("sites", "site", polls).ends_with("program.c:20"));
  EXPECT_EQ(profile.text("sites", "caller", polls), "poll_in_vain");
}

TEST(Version1, WildcardsAndRootsAreResolved) {
  const Trace trace = recorded();
  std::vector<int> wildcard_tags;
  std::vector<int> roots;
  for (const Rank& rank : trace.ranks) {
    for (const Op& op : rank.ops) {
      const Envelope& envelope = rank.envelope(op);
      if (envelope.is(Envelope::posted_any_source) && envelope.peer == 0)
        wildcard_tags.push_back(envelope.tag);
      if (envelope.kind != OpKind::one_to_all) continue;
      roots.push_back(envelope.peer);
      EXPECT_EQ(trace.groups[trace.communicators[envelope.communicator].group], (std::vector{1, 0}));
    }
  }
  EXPECT_EQ(wildcard_tags, (std::vector{1, 2, 3}));
  EXPECT_EQ(roots, (std::vector{1, 1}));
}

TEST(Version1, PatternFileStillBuilds) {
  patterns::Library library;
  library.add("exchange.pattern", MappedFile(fixture("v1/exchange.pattern")).text());
  const auto built = patterns::build_example(patterns::parse_wanted(library, "exchange(size=4)", "--show"));
  EXPECT_EQ(library.find("exchange").title, "Pass on, then report");
  EXPECT_EQ(built.reference.slots.size(), 4 + 3 + 1);  // the ring, the reports and the sum
}

}  // namespace
}  // namespace rankscope::test
