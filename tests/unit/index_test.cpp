// The index gives back the trace that it was made from, or is made again.
#include "trace/index/index.hpp"

#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

class Index : public testing::Test {
 protected:
  Index() {
    setenv("XDG_CACHE_HOME", (scratch / "cache").c_str(), 1);
    write_file(source.files[0], "first");
  }
  ~Index() override { unsetenv("XDG_CACHE_HOME"); }

  Trace open() {
    return through_index(source, [&] {
      ++reads;
      auto trace = TraceBuilder(2);
      trace.rank(0).at("a.c:1", "main").init().irecv(1ms, {.from = 1}).polls(2ms, 20ms, {5, 4ms});
      trace.rank(0).waitall(20ms, 31ms).barrier(32ms, 41ms).thread("helper").call(3ms, 9ms, "work");
      trace.rank(1).init().send(30ms, {.to = 0}).barrier(40ms, 41ms).recv(50ms, never, {.from = 0});
      trace.rank(1).ends(ending, 60ms);
      return trace.build();
    });
  }

  Scratch scratch;
  IndexedSource source{scratch.path(), {scratch / "log"}, "", scratch / "index"};
  Ending ending = Ending::killed;
  int reads = 0;
};

TEST_F(Index, GivesTheSameAnswersWithoutReadingAgain) {
  const Trace fresh = open();
  const Trace indexed = open();
  EXPECT_EQ(reads, 1);
  for (const char* command : {"report", "info", "events", "profile", "messages", "waits", "efficiency"})
    EXPECT_EQ(Answer(indexed, command).rendered(), Answer(fresh, command).rendered());
}

TEST_F(Index, IsMadeAgainWhenItsSourceChanges) {
  open();
  write_file(source.files[0], "other");
  open();
  EXPECT_EQ(reads, 2);
  source.variant = "another job";
  open();
  open();
  EXPECT_EQ(reads, 3);
}

TEST_F(Index, IsMadeAgainWhenAnyByteIsCutOrChanged) {
  const std::string events = Answer(open(), "events").rendered();
  const std::string whole = read_if_possible(source.own_place);
  ASSERT_FALSE(whole.empty());
  const auto is_refused = [&](const std::string& bytes) {
    replace_file(source.own_place, bytes);
    return error_of([&] { through_index(source, []() -> Trace { throw Error("read again"); }); }) ==
           "read again";
  };
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    if (!is_refused(changed)) {  // the padding between columns is never read
      ASSERT_EQ(Answer(open(), "events").rendered(), events) << at;
    }
    ASSERT_TRUE(is_refused(whole.substr(0, at))) << at;
  }
  EXPECT_FALSE(is_refused(whole));
}

TEST_F(Index, GoesToTheCacheIfItsOwnPlaceCannotBeWritten) {
  source.own_place = source.files[0] / "index";
  open();
  open();
  EXPECT_EQ(reads, 1);
  EXPECT_EQ(files_in(scratch / "cache/rankscope", ".index").size(), 1U);
}

TEST_F(Index, IsNotKeptForARunningJob) {
  ending = Ending::running;
  open();
  open();
  EXPECT_EQ(reads, 2);
}

}  // namespace
}  // namespace rankscope::test
