// The engine computes each result once.
#include "engine/engine.hpp"

#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

struct Counted {
  static inline std::atomic<int> made = 0;

  explicit Counted(const Engine& /*engine*/) { ++made; }
  Counted(const Engine& /*engine*/, const Selection& /*selection*/) { ++made; }
};

TEST(Engine, ThreadsShareOneResult) {
  const Trace trace = TraceBuilder(2).build();
  const Engine engine(trace);
  Counted::made = 0;
  const auto results = map_in_parallel(64, [&](size_t) { return &engine.get<Counted>(); });
  EXPECT_EQ(std::ranges::count(results, results.front()), 64);
  EXPECT_EQ(Counted::made, 1);
}

TEST(Engine, AResultOfOneSelectionNeverAnswersForAnother) {
  const Trace trace = TraceBuilder(2).build();
  const Engine engine(trace);
  Selection first(trace);
  first.keep_ranks({0});
  Counted::made = 0;
  const auto whole = engine.get<Counted>(Selection(trace));
  EXPECT_EQ(engine.get<Counted>(Selection(trace)), whole);
  EXPECT_NE(engine.get<Counted>(first), whole);
  EXPECT_EQ(Counted::made, 2);
}

}  // namespace
}  // namespace rankscope::test
