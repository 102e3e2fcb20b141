// The built-in patterns have the messages that theory gives, and their drawings can be read.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "features/patterns/language/language.hpp"

namespace rankscope::patterns {
namespace {

using testing::HasSubstr;
using Edges = std::multiset<std::pair<int, int>>;
constexpr int largest = 18;

const Library& library() {
  static const Library built_in;
  return built_in;
}

std::vector<Built> build_all(const std::string& name, int size) {
  const Possible always = [](int, int, const Condition&) { return true; };
  const Pattern& pattern = library().find(name);
  std::vector<Built> all;
  for (const Variant& variant : find_variants(pattern, size, always))
    for (Built& built : build_references(pattern, size, variant, always)) all.push_back(std::move(built));
  return all;
}

std::string value_of(const Built& built, const std::string& name) {
  const auto& parameters = built.variant.parameters;
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? "" : found->value;
}

Edges edges_of(const Reference& reference) {
  Edges edges;
  for (const Slot& slot : reference.slots)
    if (slot.block == nothing) edges.emplace(slot.source, slot.destination);
  return edges;
}

Reference reference_of(const std::string& wanted, const Library& from = library()) {
  return build_example(parse_wanted(from, wanted, "--show")).reference;
}

struct Axis {
  int length;
  bool periodic;
};

std::vector<Axis> axes_of(const Built& built) {
  const std::string shape = value_of(built, "shape"), periodic = value_of(built, "periodic");
  const auto wraps = split(periodic, ',');
  std::vector<Axis> axes;
  for (const std::string_view length : split(shape, 'x'))
    axes.push_back(
        {std::stoi(std::string(length)), !wraps.empty() && wraps[axes.size() % wraps.size()] == "yes"});
  return axes;
}

int links_along(Axis axis) { return axis.periodic ? axis.length : axis.length - 1; }

int grid_links(const Built& built, int size) {
  int links = 0;
  for (const Axis axis : axes_of(built)) links += size / axis.length * links_along(axis);
  return links;
}

int halo_messages(const Built& built, int size) {
  if (value_of(built, "neighbours") == "faces")
    return grid_links(built, size) * (value_of(built, "order") == "sizes first" ? 4 : 2);
  int near_pairs = 1;
  for (const Axis axis : axes_of(built)) near_pairs *= axis.length + 2 * links_along(axis);
  return near_pairs - size;
}

/// In how many ways `size` is a product of that many factors of 2 or more.
int shapes(int size, int axes) {
  if (axes == 1) return size >= 2;
  int count = 0;
  for (int length = 2; length < size; ++length)
    if (size % length == 0) count += shapes(size / length, axes - 1);
  return count;
}

TEST(PatternLibrary, SimplePatternsHaveTheVariantsAndMessagesOfTheirDefinitions) {
  for (int n = 2; n <= largest; ++n) {
    const int bits = std::countr_zero(unsigned(n));
    const auto side = static_cast<int>(std::lround(std::sqrt(n)));
    const std::map<std::string, std::pair<int, int>> variants_and_messages{
        {"all_to_all", {n >= 4, n * (n - 1)}},
        {"butterfly", {n >= 4 && n == 1 << bits ? 2 : 0, n * bits}},
        {"odd_even_spread", {n >= 4 && n % 2 == 0 ? 2 : 0, n}},
        {"multipartition_halo", {side * side == n, 6 * n}},
        {"multipartition_solve", {side * side == n, 6 * n * (side - 1)}},
        {"master_worker", {n >= 3 ? 2 * n : 0, 2 * (n - 1)}},
        {"ring", {n >= 3 ? 2 * (1 + n) : 0, n}},
        {"pipeline", {n >= 3 ? 2 : 0, n - 1}},
        {"binomial_broadcast", {n >= 4 ? 2 * n : 0, n - 1}},
        {"binomial_reduction", {n >= 4 ? 2 * n : 0, n - 1}},
        {"linear_broadcast", {n >= 3 ? n : 0, n - 1}},
        {"linear_reduction", {n >= 3 ? n : 0, n - 1}},
        {"ping_pong", {n == 2 ? 2 : 0, 2}},
        {"pairwise_exchange", {n == 2, 2}}};
    for (const auto& [name, expected] : variants_and_messages) {
      const auto all = build_all(name, n);
      EXPECT_EQ(std::ssize(all), expected.first) << name << " on " << n;
      for (const Built& built : all)
        EXPECT_EQ(std::ssize(edges_of(built.reference)), expected.second) << name;
    }
  }
}

TEST(PatternLibrary, TransposesMirrorASquareOfRanksOrOfPairsAndMayIncludeItsDiagonal) {
  const std::map<int, std::vector<size_t>> messages{
      {4, {4}}, {8, {8}}, {9, {6, 9}}, {16, {12, 16}}, {18, {12, 18}}};
  for (int n = 2; n <= largest; ++n) {
    std::vector<size_t> counts;
    for (const Built& built : build_all("transpose", n)) counts.push_back(built.reference.slots.size());
    EXPECT_EQ(counts, messages.contains(n) ? messages.at(n) : std::vector<size_t>()) << n;
  }
  EXPECT_EQ(edges_of(reference_of("transpose(size=8)")),
            (Edges{{0, 0}, {1, 1}, {2, 4}, {3, 5}, {4, 2}, {5, 3}, {6, 6}, {7, 7}}));
}

TEST(PatternLibrary, HalosCrossEachLinkOfTheirGridBothWays) {
  for (int axes = 1; axes <= 3; ++axes) {
    for (int n = 2; n <= largest; ++n) {
      std::map<std::string, int> counts;
      for (const Built& built : build_all("halo" + std::to_string(axes) + "d", n)) {
        EXPECT_EQ(std::ssize(built.reference.slots), halo_messages(built, n))
            << show_parameters(built.variant.parameters);
        ++counts[value_of(built, "neighbours") + " " + value_of(built, "order")];
      }
      const int grids = n < 3 ? 0 : shapes(n, axes) << axes;
      for (const char* always : {"faces at once", "faces by dimension", "faces sizes first"})
        EXPECT_EQ(counts[always], grids) << always << " on " << n;
      for (const char* past_1d : {"all at once", "faces by dimension backwards"})
        EXPECT_EQ(counts[past_1d], axes > 1 ? grids : 0) << past_1d << " on " << n;
      const int all_doubled = n == 1 << axes;
      EXPECT_EQ(counts["all by direction"], axes > 1 ? grids - all_doubled : 0) << n;
      EXPECT_EQ(counts["faces by direction"] > 0, axes > 1 && grids > 0) << n;
    }
  }
}

TEST(PatternLibrary, WavefrontsCrossEachLinkOnceFromEachCorner) {
  for (int n = 2; n <= largest; ++n) {
    const auto all = build_all("wavefront", n);
    EXPECT_EQ(std::ssize(all), 4 * shapes(n, 2) + 8 * shapes(n, 3)) << n;
    for (const Built& built : all) EXPECT_EQ(std::ssize(built.reference.slots), grid_links(built, n));
  }
  EXPECT_EQ(edges_of(reference_of("wavefront(shape=2x2, corner=1)")),
            (Edges{{2, 0}, {2, 3}, {0, 1}, {3, 1}}));
}

TEST(PatternLibrary, ShiftsAreNeitherRingsNorPairs) {
  for (int n = 2; n <= largest; ++n) {
    const auto all = build_all("shift", n);
    const int short_strides = (n - 1) / 2;
    EXPECT_EQ(std::ssize(all), n < 3 ? 0 : 2 * short_strides + 2 * (short_strides - 1)) << n;
    for (const Built& built : all) {
      const int lost =
          value_of(built, "periodic") == "yes" ? 0 : std::abs(std::stoi(value_of(built, "stride")));
      EXPECT_EQ(std::ssize(built.reference.slots), n - lost);
    }
  }
}

TEST(PatternLibrary, BinomialTreesHaveBothTextbookShapes) {
  EXPECT_EQ(edges_of(reference_of("binomial_broadcast(size=7, root=0, tree=doubling)")),
            (Edges{{0, 1}, {0, 2}, {1, 3}, {0, 4}, {1, 5}, {2, 6}}));
  EXPECT_EQ(edges_of(reference_of("binomial_broadcast(size=7, root=0, tree=halving)")),
            (Edges{{0, 4}, {0, 2}, {4, 6}, {0, 1}, {2, 3}, {4, 5}}));
  EXPECT_EQ(edges_of(reference_of("binomial_reduction(size=5, root=3, tree=halving)")),
            (Edges{{4, 3}, {1, 0}, {0, 3}, {2, 3}}));
}

std::string drawing_of(const std::string& body) {
  Library own;
  own.add("own.pattern", "pattern own {\n" + body + "\n}");
  return draw(reference_of("own", own));
}

TEST(PatternDrawing, RowsAreInCausalOrder) {
  EXPECT_THAT(
      drawing_of("require size == 3; recv from me + 1 tag 7; send to me - 1 tag 7 bytes <= 64; bcast root 1"),
      testing::StartsWith("0   1   2\n"
                          "│   ◀───●   2 → 1 tag 7 bytes <= 64\n"
                          "◀───●   │   1 → 0 tag 7 bytes <= 64\n"
                          "╪═══╪═══╪   bcast root 1\n"));
}

TEST(PatternDrawing, EachPlaceHasItsOrder) {
  EXPECT_THAT(drawing_of("any order { send to (me + 1) % size; recv from (me - 1) % size }; allreduce"),
              HasSubstr("\n0: {send 1, recv 3}; allreduce\n"));
  const std::string farm = draw(reference_of("master_worker(size=3, master=0, first=master)"));
  EXPECT_THAT(
      farm, HasSubstr("\n0: {(send 1; recv 1; [any number: send 1; recv 1]; [optional: send 1]), (send 2;"));
  EXPECT_THAT(farm, HasSubstr("1 → 0, recv as wildcard  [block 1: any number]\n"));
}

TEST(PatternDrawing, MarksMessagesThatCanNeverStart) {
  EXPECT_THAT(drawing_of("require size == 2; recv from 1 - me; send to 1 - me"),
              HasSubstr("0 → 1  [deadlock]"));
}

TEST(PatternDrawing, LargeGroupsAreCutDown) {
  const std::string text = draw(reference_of("all_to_all(size=40)"));
  EXPECT_LT(std::ranges::count(text, '\n'), 120);
  EXPECT_THAT(text, HasSubstr("… and 1480 more\n"));
  EXPECT_THAT(text, HasSubstr("… and 24 more places\n"));
}

}  // namespace
}  // namespace rankscope::patterns
