// What counts as an instance: the search against a matcher that tries every assignment, and then blocks,
// alternatives and collectives.
#include <gmock/gmock.h>

#include <sstream>

#include "support/planned_run.hpp"
#include "support/property.hpp"

namespace rankscope::test {
namespace {

using namespace patterns;
using testing::ElementsAre;
using testing::IsEmpty;

/// A message of a random pattern. A rank's events of one stage may come in any order.
struct Arrow {
  int source = 0, destination = 0;
  int send_stage = 0, receive_stage = 0;

  /// Ties each place to one rank, so that there is only one group to try.
  int tag() const { return 3 * source + destination; }
};

Arrow random_arrow(int size) {
  const int source = pick(0, size - 1);
  return {source, (source + pick(1, size - 1)) % size};
}

std::vector<Arrow> random_pattern(int size) {
  std::vector<Arrow> arrows(pick(2, 4));
  std::vector<int> stages(size);
  for (Arrow& arrow : arrows) {
    arrow = random_arrow(size);
    arrow.send_stage = stages[arrow.source] += pick(0, 1);
    arrow.receive_stage = stages[arrow.destination] += pick(0, 1);
  }
  return arrows;
}

std::string source_of(const std::vector<Arrow>& arrows, int size) {
  std::ostringstream text;
  text << "pattern mine {\nrequire size == " << size << "\n";
  for (int stage = 0; stage <= std::ssize(arrows); ++stage) {
    text << "any order {\n";
    for (const Arrow& arrow : arrows) {
      if (arrow.send_stage == stage)
        text << "if me == " << arrow.source << " { send to " << arrow.destination << " tag " << arrow.tag()
             << " }\n";
      if (arrow.receive_stage == stage)
        text << "if me == " << arrow.destination << " { recv from " << arrow.source << " tag " << arrow.tag()
             << " }\n";
    }
    text << "}\n";
  }
  text << "}\n";
  return text.str();
}

/// A few copies of the pattern, with messages left out, added, given another tag or line, and received late.
void plan_near_copies(PlannedRun& run, const std::vector<Arrow>& arrows, int size, int lines) {
  std::deque<std::pair<int, Exchange>> due;
  const auto receive_all_but = [&](size_t left) {
    for (; due.size() > left; due.pop_front()) run.add(due.front().first, due.front().second);
  };
  const auto send = [&](const Arrow& arrow) {
    const int tag = pick(0, 9) == 9 ? 99 : arrow.tag();
    const int line = pick(0, 3) == 3 ? lines : 1;
    run.add(arrow.source, {.to = {arrow.destination}, .line = line, .tag = tag});
    due.push_back({arrow.destination, {.from = {arrow.source}, .form = Form(pick(0, 2)), .tag = tag}});
    receive_all_but(std::max(0, pick(-3, 2)));
  };
  for (int copies = pick(1, 8); copies > 0; --copies) {
    for (const Arrow& arrow : arrows) {
      if (pick(0, 3) == 3) send(random_arrow(size));
      if (pick(0, 7) < 7) send(arrow);
    }
  }
  receive_all_but(0);
}

/// The four rules of docs/architecture.md, word for word, for calls that complete one receive each.
struct BruteForce {
  const std::vector<Arrow>& arrows;
  const std::vector<Sent>& sent;
  int size = 0, gap = 0;
  std::set<size_t> taken;
  std::map<size_t, size_t> floors;  ///< by arrow: instances do not enclose earlier ones
  std::vector<size_t> chosen;       ///< a message for each arrow so far

  static std::optional<int> step_on(int rank, const Sent& message) {
    if (message.source == rank) return message.send_step;
    return message.destination == rank ? std::optional(message.receive_step) : std::nullopt;
  }

  template <class A, class B>
  static bool same_way(const A& one, const B& other) {
    return one.source == other.source && one.destination == other.destination;
  }

  bool keeps_rule_1(const Arrow& arrow, size_t message) const {
    for (const size_t earlier : chosen)
      if (same_way(sent[earlier], arrow) && earlier >= message) return false;
    return same_way(sent[message], arrow) && sent[message].tag == arrow.tag();
  }

  bool is_lookalike(size_t message) const {
    return !taken.contains(message) && std::ranges::any_of(chosen, [&](size_t own) {
      return same_way(sent[own], sent[message]) && sent[own].line == sent[message].line &&
             sent[own].tag == sent[message].tag;
    });
  }

  bool keeps_rules_2_to_4(int rank) const {
    std::map<int, int> stage_at;
    for (size_t index = 0; index < arrows.size(); ++index)
      if (const auto step = step_on(rank, sent[chosen[index]]))
        stage_at[*step] =
            arrows[index].source == rank ? arrows[index].send_stage : arrows[index].receive_stage;
    if (stage_at.empty()) return true;
    if (!std::ranges::is_sorted(stage_at, {}, [](const auto& event) { return event.second; })) return false;
    int others = 0;
    for (size_t message = 0; message < sent.size(); ++message) {
      const int step = step_on(rank, sent[message]).value_or(-1);
      if (step < stage_at.begin()->first || step > stage_at.rbegin()->first || stage_at.contains(step))
        continue;
      if (++others > gap || is_lookalike(message)) return false;
    }
    return true;
  }

  bool choose_earliest(const std::set<size_t>& among) {
    if (chosen.size() == arrows.size()) {
      for (int rank = 0; rank < size; ++rank)
        if (!keeps_rules_2_to_4(rank)) return false;
      return true;
    }
    for (const size_t message : among) {
      if (taken.contains(message) || !keeps_rule_1(arrows[chosen.size()], message)) continue;
      if (message < floors[chosen.size()]) continue;
      chosen.push_back(message);
      if (choose_earliest(among)) return true;
      chosen.pop_back();
    }
    return false;
  }

  void take_chosen() {
    taken.insert(chosen.begin(), chosen.end());
    for (size_t arrow = 0; arrow < chosen.size(); ++arrow) floors[arrow] = chosen[arrow];
    chosen.clear();
  }

  MessageSets instances() {
    std::set<size_t> every;
    while (every.size() < sent.size()) every.insert(every.size());
    MessageSets all;
    for (; choose_earliest(every); take_chosen()) all.emplace(chosen.begin(), chosen.end());
    return all;
  }

  /// Takes them, in any order in which each keeps the rules.
  bool take_all(MessageSets left) {
    while (!left.empty()) {
      const auto next = std::ranges::find_if(left, [&](const auto& one) { return choose_earliest(one); });
      if (next == left.end()) return false;
      take_chosen();
      floors.clear();
      left.erase(next);
    }
    return true;
  }
};

Library library_with(const std::string& source) {
  static const Library built_in;
  Library library = built_in;
  library.add("mine.pattern", source);
  return library;
}

TEST(PatternRules, SearchAgreesWithBruteForce) {
  size_t instances = 0, broken = 0;
  check_property(1000, [&] {
    const int size = pick(2, 3);
    const int gap = pick(0, 4);
    const std::vector<Arrow> arrows = random_pattern(size);
    PlannedRun run(size);
    const int lines = pick(1, 2);
    plan_near_copies(run, arrows, size, lines);
    const Trace trace = run.run();
    RC_LOG() << source_of(arrows, size) << "gap " << gap << "\n";
    for (const Sent& sent : run.sent)
      RC_LOG() << sent.source << "@" << sent.send_step << " to " << sent.destination << "@"
               << sent.receive_step << ", tag " << sent.tag << ", line " << sent.line << "\n";

    const Library library = library_with(source_of(arrows, size));
    const EventGraph graph(trace);
    const Matches matches = search(graph, {.others = {{&library.find("mine")}}, .gap = uint32_t(gap)});
    const MessageSets found = run.found(graph, matches);
    RC_LOG() << "found " << rc::toString(found) << "\n";
    BruteForce brute{arrows, run.sent, size, gap};
    const size_t most_possible = BruteForce(brute).instances().size();
    // A broken instance has the pattern's messages but for its breaks, and the rules hold for all the rest.
    for (InstanceId id(0); id < matches.instances.size(); ++id) {
      if (!matches.instances[id].broken) continue;
      std::multiset<std::pair<int, int>> has, claims;
      for (size_t message = 0; const Sent& sent : run.sent) {
        if (matches.owners[graph.item_of(sent.source, sent.op)] == id) {
          has.emplace(sent.source, sent.destination);
          brute.taken.insert(message);
        }
        ++message;
      }
      for (const Arrow& arrow : arrows) claims.emplace(arrow.source, arrow.destination);
      for (const Break& fault : matches.breaks) {
        if (fault.instance != id) continue;
        (fault.kind == Break::Kind::missing ? has : claims).emplace(fault.source, fault.destination);
        if (fault.kind == Break::Kind::misdirected) has.emplace(fault.source, fault.intended);
      }
      RC_ASSERT(has == claims);
      ++broken;
    }
    if (lines == 1) {
      RC_ASSERT(matches.instances.size() >= most_possible);
      RC_ASSERT(found == brute.instances());
    } else {  // Where lines mix between two ranks, the search need not take the earliest.
      RC_ASSERT(brute.take_all(found));
    }
    instances += found.size();
  });
  EXPECT_GT(instances, 300U);
  EXPECT_GT(broken, 5U);
}

TEST(PatternRules, ALargerGapFindsNoFewerInstances) {
  check_property(200, [&] {
    const int size = pick(2, 3);
    const std::vector<Arrow> arrows = random_pattern(size);
    PlannedRun run(size);
    plan_near_copies(run, arrows, size, 1);
    const Trace trace = run.run();
    const Library library = library_with(source_of(arrows, size));
    const EventGraph graph(trace);
    size_t fewest = 0;
    for (const uint32_t gap : {0, 1, 2, 8, 1000}) {
      const size_t count = search(graph, {.others = {{&library.find("mine")}}, .gap = gap}).instances.size();
      RC_ASSERT(count >= fewest);
      fewest = count;
    }
  });
}

/// On two ranks: '>' and '<' are messages, 'A' is an allreduce, and '0' and '1' are broadcasts from that
/// rank. Each letter has a line of its own, as has each place in a word.
Trace trace_of(std::string_view script) {
  auto trace = TraceBuilder(2);
  Moment now = 0ms;
  int column = 0;
  for (const char letter : script) {
    column = letter == ' ' ? 0 : column + 1;
    now += 1ms;
    for (const int rank : {0, 1}) {
      RankScript& calls = trace.rank(rank).at("script.c:" + std::to_string(100 * letter + column));
      if (letter == 'A') calls.allreduce(now, now);
      if (letter == '0' || letter == '1') calls.bcast(now, now, {.root = letter - '0'});
      if (letter == "><"[rank]) calls.send(now, {.to = 1 - rank});
      if (letter == "<>"[rank]) calls.recv(now, now, {.from = 1 - rank});
    }
  }
  return trace.build();
}

/// How many messages and collectives each whole instance has, with nothing allowed in between.
std::vector<int64_t> sizes_of(const std::string& body, std::string_view script) {
  const Library library = library_with(
      "part ask { if me == 0 { send to 1 } else { recv from 0 } }\n"
      "part answer { if me == 1 { send to 0 } else { recv from 1 } }\n"
      "pattern mine { " +
      body + " }");
  const Trace trace = trace_of(script);
  const Matches matches = search(EventGraph(trace), {.others = {{&library.find("mine")}}, .gap = 0});
  std::vector<int64_t> sizes;
  for (InstanceId instance(0); instance < matches.instances.size(); ++instance)
    if (!matches.instances[instance].broken) sizes.push_back(std::ranges::count(matches.owners, instance));
  return sizes;
}

TEST(PatternRules, AnOptionalPartIsTakenAtMostOnce) {
  EXPECT_THAT(sizes_of("use ask; optional { use answer }", ">< > ><< >"), ElementsAre(2, 1, 2, 1));
  EXPECT_THAT(sizes_of("use ask; optional { use answer }; allreduce", "><A >A ><<A"), ElementsAre(3, 2));
}

TEST(PatternRules, ARepeatTakesAsManyRepetitionsAsItMay) {
  EXPECT_THAT(sizes_of("use ask; repeat { use answer }", "><<< > ><"), ElementsAre(4, 2));
  EXPECT_THAT(sizes_of("use ask; repeat 2..3 { use answer }", ">< ><< ><<<<"), ElementsAre(3, 4));
  EXPECT_THAT(sizes_of("repeat { use ask; use answer }; allreduce", "><><><A ><A"), ElementsAre(7, 3));
}

TEST(PatternRules, EachInstanceTakesOneAlternative) {
  EXPECT_THAT(sizes_of("use ask; either { use answer; use answer } or { allreduce }", "><< >A >0 ><<"),
              testing::UnorderedElementsAre(3, 2, 3));
}

TEST(PatternRules, ACollectiveMatchesByKindAndRoot) {
  EXPECT_THAT(sizes_of("use ask; collective", ">A >0 >1"), ElementsAre(2, 2, 2));
  EXPECT_THAT(sizes_of("use ask; bcast", ">A >0 >1"), ElementsAre(2, 2));
  EXPECT_THAT(sizes_of("use ask; bcast root 1", ">A >0 >1"), ElementsAre(2));
  EXPECT_THAT(sizes_of("use ask; barrier", ">A >0 >1"), IsEmpty());
  EXPECT_THAT(sizes_of("use ask; allreduce", "A>"), IsEmpty());
}

}  // namespace
}  // namespace rankscope::test
