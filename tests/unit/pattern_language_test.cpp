// The pattern language against docs/pattern-language.md.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "features/patterns/language/language.hpp"
#include "support/answer.hpp"

namespace rankscope::patterns {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

bool anything(int, int, const Condition&) { return true; }

Library with(const std::string& text) {
  static const Library builtin;
  Library library = builtin;
  library.add("my.pattern", text);
  return library;
}

Library with_body(const std::string& body) { return with("pattern p {\n" + body + "\n}"); }

Built example(const std::string& body, const std::string& wanted = "p") {
  const Library library = with_body(body);
  return build_example(parse_wanted(library, wanted, "--show"));
}

Texts variants(const std::string& body, int size, const Possible& possible = anything) {
  Texts texts;
  for (const Variant& variant : find_variants(with_body(body).find("p"), size, possible))
    texts.push_back(show_parameters(variant.parameters));
  return texts;
}

/// "0>1 1>2 all", with "?" and the block after a slot that is in one.
std::string slots(const Built& built) {
  std::string text;
  for (const Slot& slot : built.reference.slots) {
    if (!text.empty()) text += ' ';
    text += slot.source == nothing ? "all" : fmt::format("{}>{}", slot.source, slot.destination);
    if (slot.block != nothing) text += fmt::format("?{}", slot.block);
  }
  return text;
}

/// Each node of place 0, as its kind's initial and what it comes after.
std::string order(const std::string& body) {
  const Built built = example(body, "p(size=1)");
  std::string text;
  for (const Node& node : built.reference.places[0]) {
    text += fmt::format("{}{}", text.empty() ? "" : " ", "srcj"[static_cast<int>(node.kind)]);
    if (node.after != nothing) text += std::to_string(node.after);
    if (node.also != nothing) text += fmt::format("+{}", node.also);
  }
  return text;
}

std::string error_in(const std::string& body, const std::string& wanted = "p") {
  return test::error_of([&] { example(body, wanted); });
}

TEST(PatternLanguage, ExpressionsFollowTheManual) {
  const std::pair<std::string, int64_t> cases[] = {{"1 + 2 * 3", 7},
                                                   {"-7 / 2", -4},
                                                   {"-7 % 3", 2},
                                                   {"7 % -3", -2},
                                                   {"10 - 3 - 2", 5},
                                                   {"1 << 2 + 1", 8},
                                                   {"6 & 3 == 2", 1},
                                                   {"1 | 6 ^ 3 & 2", 5},
                                                   {"not 1 == 2", 1},
                                                   {"yes or no and no", 1},
                                                   {"~0 + none", -2},
                                                   {"no and 1 / 0", 0},
                                                   {"log2(1023)", 9},
                                                   {"sqrt(24)", 4},
                                                   {"pow(3, 4)", 81},
                                                   {"pow(-1, 1001)", -1},
                                                   {"min(2, max(abs(-5), 1))", 2},
                                                   {"\"a\" == \"a\"", 1},
                                                   {"\"a\" == \"b\"", 0},
                                                   {"sqrt(9223372036854775807)", 3037000499}};
  for (const auto& [text, value] : cases)
    EXPECT_THAT(variants("param x in " + text, 1), ElementsAre(fmt::format("x={}", value))) << text;
}

TEST(PatternLanguage, AnErrorShowsItsLineAndACaret) {
  EXPECT_EQ(error_in("let next = me + 1\n\tsend to nxt"),
            "my.pattern:3:10: unknown name 'nxt'; did you mean 'next'?\n   send to nxt\n           ^");
}

TEST(PatternLanguage, FaultsNameTheirPlaceAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"sned to 1", "2:1: expected a statement or '}', but found 'sned'; did you mean 'send'?"},
      {"send 1", "2:6: expected 'to'"},
      {"send to 1 as wildcard", "2:14: only a receive"},
      {"if yes { let a = 1 }; send to a", "2:31: unknown name 'a'"},
      {"let size = 2", "2:5: 'size' already has a meaning"},
      {"require 1 < size < 9", "2:18: comparisons do not chain"},
      {"require \"a\" + 1", "2:9: a text can only be compared"},
      {"require min(1)", "2:9: 'min' takes 2 values, not 1"},
      {"require 9223372036854775808", "2:9: this number does not fit"},
      {"use rnig", "2:5: unknown pattern 'rnig'; did you mean 'ring'?"},
      {"use shift(strid = 1)", "2:11: 'shift' has no parameter 'strid'; did you mean 'stride'?"},
      {"use q }\npart q { use p", "3:14: 'p' uses itself through 'q'"},
      {"repeat { optional { barrier } }", "2:10: 'optional' and 'repeat' do not nest"},
      {"repeat { use q } }\npart q { optional { barrier }", "2:14: 'q' has an 'optional'"},
      {"}\npattern P {", "3:9: 'p' is already defined"},
      {"send to 1 / me", "2:11: division by zero (me = 0, size = 4)"},
      {"send to 1 << 63", "2:11: overflow"},
      {"send to (-9223372036854775807 - 1) / -1", "2:36: overflow"},
      {"for i in 0..1 by 0 { }", "2:18: a step of 0"},
      {"send to along(0, 1)", "2:9: this needs a 'grid'"},
      {"use q on 0..1 }\npart q { barrier", "3:10: a collective needs the whole group"},
      {"send to me + 1",
       "2:1: 'p' does not work on 4 ranks: no receive pairs with this send (me = 0, peer = 1)"},
      {"send to me tag 1; recv from me tag 2", "nothing can meet the conditions"},
      {"if me != 1 { barrier }", "not every place takes part"},
      {"optional { barrier }", "no message or collective that is sure to occur"},
      {"barrier; optional { send to me }; optional { recv from me }", "messages tie this to another"}};
  for (const auto& [body, message] : cases) EXPECT_THAT(error_in(body), HasSubstr(message));
}

TEST(PatternLanguage, SizesAndStepsAreBounded) {
  EXPECT_THAT(error_in("require " + std::string(10'000, '(')), HasSubstr("nested more than 64"));
  EXPECT_THAT(error_in(std::string(1 << 20, ' ')), HasSubstr("at most 1,048,576 bytes"));
  EXPECT_THAT(error_in("for i in 0..1 << 60 { let x = pow(1, 64) }"),
              HasSubstr("more than 100,000,000 steps"));
  std::string sum = "require 1", uses = "use q0";
  for (int i = 0; i < 300; ++i) {
    sum += " + 1";
    uses += fmt::format("}}\npart q{} {{ use q{}", i, i + 1);
  }
  EXPECT_THAT(error_in(sum), HasSubstr("nested more than 200"));
  EXPECT_THAT(error_in(uses), HasSubstr("'use' is nested more than 16"));
}

TEST(PatternLanguage, ReadsWhatEditorsWrite) {
  const Library library = with(
      "\xEF\xBB\xBF# Apart\r\n\r\n# Mine\r\nPATTERN\u00a0Mine \"My Own\"\r\n{\r\n\tReplaces \"MPI_Barrier\"; "
      "Barrier\r\n}");
  const Pattern& pattern = library.find("MINE");
  EXPECT_EQ(pattern.title, "My Own");
  EXPECT_EQ(pattern.replaces, "MPI_Barrier");
  EXPECT_THAT(pattern.source, testing::StartsWith("# Mine\nPATTERN"));
  EXPECT_EQ(slots(build_example({&pattern})), "all");
}

TEST(PatternLanguage, AFileHidesBuiltInPatternsOrChangesNothing) {
  Library library = with("pattern ring { barrier }");
  EXPECT_FALSE(library.find("ring").is_builtin);
  const size_t count = library.patterns().size();
  EXPECT_THROW(library.add("bad.pattern", "pattern a { barrier }\npattern b { use nowhere }"), Error);
  EXPECT_EQ(library.patterns().size(), count);
}

TEST(PatternLanguage, TheLastParameterVariesFastest) {
  EXPECT_THAT(variants("param a in 5..0 by -4, 7..6; param b in no, \"some\", a; require a + b != 2", 2),
              ElementsAre("a=5, b=no", "a=5, b=some", "a=5, b=5", "a=1, b=no", "a=1, b=some"));
}

TEST(PatternLanguage, EachUseHasItsOwnChoicesAndALoopSharesThem) {
  const std::string part = "}\npart q { param a in 1..2";
  EXPECT_THAT(variants("use q; use q" + part, 2),
              ElementsAre("a=1, a=1", "a=1, a=2", "a=2, a=1", "a=2, a=2"));
  EXPECT_THAT(variants("for i in 1..3 { use q }; use q(a = 9)" + part, 2), ElementsAre("a=1", "a=2"));
}

TEST(PatternLanguage, AGridTriesEachShapeAndPeriodicFirst) {
  EXPECT_THAT(variants("grid 2 open", 12), ElementsAre("shape=2x6", "shape=3x4", "shape=4x3", "shape=6x2"));
  EXPECT_THAT(variants("grid 2", 9), ElementsAre("shape=3x3, periodic=yes", "shape=3x3, periodic=yes,no",
                                                 "shape=3x3, periodic=no,yes", "shape=3x3, periodic=no"));
  EXPECT_THAT(variants("grid 2", 7), IsEmpty());
}

TEST(PatternLanguage, TheLastAxisVariesFastest) {
  const std::string wanted = "p(shape=2x3, periodic=no,yes)";
  EXPECT_EQ(slots(example("grid 2; send to along(1, 1); recv from along(1, -1)", wanted)),
            "0>1 1>2 2>0 3>4 4>5 5>3");
  EXPECT_EQ(
      slots(example("grid 2; send to offset(1, 1); recv from offset(-1, -1, 0); send to offset(0, 0, 1)",
                    wanted)),
      "0>4 1>5 2>3");
}

TEST(PatternLanguage, UseOnRenumbersPlaces) {
  EXPECT_EQ(
      slots(example("use q on 1..size - 1 by 2 }\npart q { recv from me - 1; send to me + 1", "p(size=7)")),
      "1>3 3>5");
}

TEST(PatternLanguage, OrderIsAChainWithJoins) {
  EXPECT_EQ(order("barrier; any order { send to 0; recv from 0 }; barrier"), "c s0 r0 j1+2 c3");
  EXPECT_EQ(order("any order { for i in 1..2 { if yes { send to 0; recv from 0 } } }"),
            "s r s r j0+1 j4+2 j5+3");
  EXPECT_EQ(order("any order { barrier; in order { send to 0; recv from 0 } }"), "c s r1 j0+2");
  EXPECT_EQ(order("any order { barrier; optional { send to 0; recv from 0 } }"), "c s r1 j0+2");
  EXPECT_EQ(order("barrier; any order { send to none }; barrier"), "c c0");
}

TEST(PatternLanguage, TagsPairMessagesAndBothEndsGiveConditions) {
  const Reference reference = example(
                                  "send to me tag 1 bytes > 4 as synchronous; send to me tag 2\n"
                                  "recv from me tag 2; recv from me tag 1 bytes <= 9 as wildcard",
                                  "p(size=1)")
                                  .reference;
  EXPECT_EQ(reference.places[0][2].slot, 1);
  EXPECT_EQ(reference.places[0][3].slot, 0);
  EXPECT_EQ(reference.slots[0].condition, (Condition{{1, 1}, {5, 9}, form::synchronous, form::wildcard}));
}

TEST(PatternLanguage, MessagesTiePartsIntoBlocks) {
  const Built built =
      example("if me == 0 { for w in 1..2 { repeat 1..5 { send to w } } } else { repeat { recv from 0 } }",
              "p(size=3)");
  EXPECT_EQ(slots(built), "0>1 0>1?0 0>2 0>2?1");
  EXPECT_EQ(built.reference.blocks[1].most, 4);
  EXPECT_THAT(built.reference.blocks[1].slots, ElementsAre(3));
  EXPECT_EQ(built.variant.weight, 2);
}

TEST(PatternLanguage, AHopelessVariantAsksOneQuestion) {
  int asked = 0;
  const auto stride_seven = [&](int source, int destination, const Condition&) {
    ++asked;
    return destination == (source + 7) % 4096;
  };
  EXPECT_THAT(variants("param s in 1..size - 1; send to (me + s) % size; recv from (me - s) % size", 4096,
                       stride_seven),
              ElementsAre("s=7"));
  EXPECT_EQ(asked, 4094 + 64 * 2);
}

TEST(PatternLanguage, AChoiceThatSamplingMissesShowsWhenBuilding) {
  const Library library = with_body("param a in 3; barrier; if me == 1 { param b in 1..2 }");
  const std::vector<Variant> found = find_variants(library.find("p"), 1000, anything);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].weight, 1000);
  const std::vector<Built> built = build_references(library.find("p"), 1000, found[0], anything);
  ASSERT_EQ(built.size(), 2);
  EXPECT_EQ(show_parameters(built[1].variant.parameters), "a=3, b=2");
}

TEST(PatternLanguage, AnExampleTakesTheSmallestGroupThatFits) {
  EXPECT_EQ(example("require size % 3 == 0; barrier").reference.places.size(), 6);
  EXPECT_EQ(example("require size < 4; barrier").reference.places.size(), 2);
  EXPECT_EQ(example("param root in 0..size - 1; bcast root root", "P( Root = 8 )").reference.places.size(),
            9);
}

TEST(PatternLanguage, AWrongOptionIsExplained) {
  const std::string body = "param stride in 1..2; barrier";
  EXPECT_EQ(error_in(body, "p(strid=1)"), "--show: 'p' has no parameter 'strid'; did you mean 'stride'?");
  EXPECT_EQ(error_in(body, "p(size=0)"), "--show: size must be a number of ranks, not '0'");
  EXPECT_EQ(error_in(body, "p(size=4"), "--show: expected ')' at the end of 'p(size=4'");
  EXPECT_EQ(error_in(body, "p(size=4, stride=3)"), "'p' has no variant with stride=3 on 4 ranks");
}

}  // namespace
}  // namespace rankscope::patterns
