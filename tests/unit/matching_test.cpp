// Which send meets which receive.
#include "support/answer.hpp"
#include "support/property.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

struct Posting {
  int rank;
  OpId op;
  OpKind kind;
  Message message;
  OpId partner;
};

/// MPI's rule, word for word: each receive in turn takes the earliest send that fits it and is still there.
void match_naively(std::vector<Posting>& postings) {
  for (Posting& receive : postings) {
    if (receive.kind == OpKind::send || (receive.message.flags & Envelope::no_effect) != 0) continue;
    for (Posting& send : postings) {
      if (send.kind != OpKind::send || send.partner.exists() ||
          (send.message.flags & Envelope::no_effect) != 0 || send.rank != receive.message.from ||
          send.message.to != receive.rank || send.message.tag != receive.message.tag ||
          send.message.on != receive.message.on)
        continue;
      receive.partner = send.op;
      if (receive.kind == OpKind::receive) send.partner = receive.op;
      break;
    }
  }
}

Posting post_at_random(TraceBuilder& trace, std::vector<size_t>& posted, CommId other, Moment time) {
  const int last_rank = static_cast<int>(posted.size()) - 1;
  const int rank = pick(0, last_rank);
  const int peer = pick(0, 19) == 19 ? format::null_process : pick(0, last_rank);
  const OpKind kind =
      std::array{OpKind::send, OpKind::send, OpKind::receive, OpKind::receive, OpKind::probe}[pick(0, 4)];
  Message message{.tag = pick(0, 1), .bytes = pick(0, 2), .on = pick(0, 1) == 0 ? CommId(0) : other};
  (kind == OpKind::send ? message.to : message.from) = peer;
  if (kind != OpKind::send && pick(0, 3) == 3) message.flags = Envelope::posted_any_source;
  if (pick(0, 9) == 9) message.flags |= Envelope::no_effect;
  trace.rank(rank).start(time, kind == OpKind::send ? "MPI_Isend" : "MPI_Irecv", kind, message);
  return {rank, OpId(posted[rank]++), kind, message};
}

TEST(Matching, AgreesWithANaiveMatcher) {
  int matched = 0;
  check_property(200, [&] {
    std::vector<size_t> posted(pick(1, 3));
    auto builder = TraceBuilder(static_cast<int>(posted.size()));
    std::vector<int> reversed;
    for (size_t rank = posted.size(); rank-- > 0;) reversed.push_back(static_cast<int>(rank));
    const CommId other = builder.communicator(reversed);
    std::vector<Posting> postings(pick(0, 80));
    Moment time = 0ms;
    for (Posting& posting : postings) posting = post_at_random(builder, posted, other, time += 1ms);
    for (size_t rank = 0; rank < posted.size(); ++rank)  // the order of completion must not matter
      for (size_t left = posted[rank]; left-- > 0;) builder.rank(rank).wait(1s, 1s, left);
    const Trace trace = builder.build();
    match_naively(postings);
    for (const Posting& posting : postings) {
      RC_ASSERT(uint32_t{trace.op({posting.rank, posting.op}).link} == uint32_t{posting.partner});
      matched += posting.partner.exists() ? 1 : 0;
    }
  });
  EXPECT_GT(matched, 1000);
}

TEST(Matching, ThreadsAreMergedInOrderOfTime) {
  auto builder = TraceBuilder(2);
  builder.rank(0).send(20ms, {.to = 1, .bytes = 2}).thread().send(10ms, {.to = 1, .bytes = 1});
  builder.rank(1).recv(0ms, 11ms, {.from = 0, .bytes = 1}).recv(12ms, 21ms, {.from = 0, .bytes = 2});
  const Trace trace = builder.build();
  EXPECT_EQ(trace.ranks[1].ops[0].link, OpId(1));
  EXPECT_EQ(trace.ranks[1].ops[1].link, OpId(0));
  EXPECT_TRUE(trace.warnings.empty());
}

TEST(Matching, RacingThreadsGetAWarning) {
  auto trace = TraceBuilder(2);
  trace.rank(0).send(0ms, 10ms, {.to = 1}).thread().send(5ms, 15ms, {.to = 1});
  trace.rank(1).recv(0ms, 11ms, {.from = 0}).recv(12ms, 21ms, {.from = 0});
  EXPECT_PRED2(contains, trace.build().warnings.at(0), "ambiguous");
}

TEST(Matching, AnOpenWildcardAndAStraySendStayApart) {
  auto trace = TraceBuilder(2);
  trace.rank(0).recv(0ms, never, {.from = format::any_source, .tag = 7});
  trace.rank(1).send(5ms, {.to = 0, .tag = 8});
  const Answer info(trace.build(), "info");
  EXPECT_EQ(info.number("summary", "messages"), 0);
  EXPECT_EQ(info.number("summary", "unmatched"), 1);
  EXPECT_EQ(info.number("summary", "complete"), 0);
}

}  // namespace
}  // namespace rankscope::test
