// Planted laws come back from noisy points, and the intervals hold as often as they say.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "features/scaling/laws/law.hpp"

namespace rankscope::scaling {
namespace {

using Truth = std::function<double(const Setting&)>;

class PlantedLaw : public testing::Test {
 protected:
  double measure(const Truth& truth, const Setting& at, double noise) {
    return truth(at) * (1 + noise * normal_(random_));
  }

  Fit fit(const Truth& truth, const std::vector<Setting>& settings, double noise, int repeats = 1) {
    std::vector<Point> points;
    for (const Setting& at : settings) {
      points.push_back({at});
      for (int repeat = 0; repeat < repeats; ++repeat)
        points.back().values.push_back(measure(truth, at, noise));
    }
    return fit_law(points, std::vector(settings[0].size(), drift_with_size));
  }

  const std::vector<std::string> names_{"p", "n", "m"};
  const std::vector<Setting> three_{{1}, {2}, {4}}, five_{{2}, {4}, {8}, {16}, {32}};
  const std::vector<std::pair<std::string, Truth>> laws_{
      {"7", [](auto&) { return 7; }},
      {"2 + 40 / p", [](auto& at) { return 2 + 40 / at[0]; }},
      {"3 + 2 * log2(p)", [](auto& at) { return 3 + 2 * std::log2(at[0]); }},
      {"5 + 0.5 * p^2", [](auto& at) { return 5 + 0.5 * at[0] * at[0]; }},
      {"1 + 3 * p * log2(p)", [](auto& at) { return 1 + 3 * at[0] * std::log2(at[0]); }},
      {"9 / p^(2/3)", [](auto& at) { return 9 / std::pow(at[0], 2.0 / 3); }},
      {"64 / p + 0.5 * p", [](auto& at) { return 64 / at[0] + at[0] / 2; }}};

 private:
  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_;
};

TEST_F(PlantedLaw, ExactPointsGiveTheFormula) {
  for (const auto& [formula, truth] : laws_) EXPECT_EQ(fit(truth, five_, 0).law.formula(names_), formula);
}

TEST_F(PlantedLaw, ThreePointsGiveAmdahlsLaw) {
  EXPECT_EQ(fit(laws_[1].second, three_, 0).law.formula(names_), "2 + 40 / p");
}

TEST_F(PlantedLaw, NoisyPointsMostlyPredictFourTimesAsFarWithinAFifth) {
  for (const auto& [formula, truth] : laws_) {
    int close = 0;
    for (int trial = 0; trial < 40; ++trial)
      close += std::abs(fit(truth, five_, 0.02, 3).law.value({128}) / truth({128}) - 1) < 0.2 ? 1 : 0;
    EXPECT_GE(close, 34) << formula;
  }
}

TEST_F(PlantedLaw, NoiseAroundAConstantGivesAConstant) {
  for (const auto& settings : {three_, five_})
    for (const double noise : {0.01, 0.1}) {
      int constants = 0;
      for (int trial = 0; trial < 100; ++trial)
        constants += fit(laws_[0].second, settings, noise).law.terms.empty() ? 1 : 0;
      EXPECT_GE(constants, 85) << settings.size() << " points, noise " << noise;
    }
}

TEST_F(PlantedLaw, IntervalsHoldANewRunAboutAsOftenAsTheySay) {
  for (const auto& settings : {three_, five_})
    for (const int repeats : {1, 3}) {
      const Setting beyond{settings.back()[0] * 2};
      int held = 0;
      std::vector<double> widths;
      for (size_t trial = 0; trial < 210; ++trial) {
        const Truth& truth = laws_[trial % laws_.size()].second;
        const auto [value, low, high] = fit(truth, settings, 0.03, repeats).estimate(beyond);
        const double run = measure(truth, beyond, 0.03);
        held += low <= run && run <= high ? 1 : 0;
        widths.push_back((high.value_or(INFINITY) - low.value_or(0)) / value);
      }
      std::ranges::sort(widths);
      EXPECT_GE(held, 189) << settings.size() << " points, " << repeats << " repeats";
      // The noise alone makes them 0.12 wide.
      EXPECT_LT(widths[105], settings.size() == 3 ? 1.5 : 0.5)
          << settings.size() << " points, " << repeats << " repeats";
    }
}

TEST_F(PlantedLaw, IntervalsHoldUnderMuchNoiseAndForLawsThatNoTermMatches) {
  const std::vector<Truth> foreign{[](auto& at) { return 1 + std::pow(at[0], 0.85); },
                                   [](auto& at) { return at[0] / (3 + at[0]); },
                                   [](auto& at) { return 1 + 20 / at[0] + std::log2(at[0]) + at[0] / 10; }};
  int all_held = 0;
  for (const auto& settings : {three_, five_})
    for (const double noise : {0.01, 0.15}) {
      const Setting beyond{settings.back()[0] * 2};
      int held = 0;
      for (size_t trial = 0; trial < 150; ++trial) {
        const Truth& truth = foreign[trial % foreign.size()];
        const Estimate estimate = fit(truth, settings, noise).estimate(beyond);
        const double run = measure(truth, beyond, noise);
        held += estimate.low <= run && run <= estimate.high ? 1 : 0;
      }
      EXPECT_GE(held, noise < 0.1 ? 142 : 123) << settings.size() << " points, noise " << noise;
      all_held += held;
    }
  EXPECT_GE(all_held, 552);  // 92%
}

TEST_F(PlantedLaw, AFallingLawNeverTurnsNegative) {
  const Law law = fit([](auto& at) { return 11 - 2 * std::log2(at[0]); }, five_, 0).law;
  for (const double p : {64.0, 1e3, 1e6, 1e9}) EXPECT_GE(law.value({p}), 0) << law.formula(names_);
  EXPECT_LT(law.value({64}), law.value({8}));
}

TEST_F(PlantedLaw, TwoParametersAddOrMultiply) {
  std::vector<Setting> grid;
  for (const double p : {2, 4, 8, 16, 32})
    for (const double n : {100, 200, 300, 400, 500}) grid.push_back({p, n});
  const Truth product = [](auto& at) { return 4 + 0.01 * at[1] * at[1] / at[0]; };
  const Truth sum = [](auto& at) { return 30 * std::log2(at[0]) + at[1] / 2; };
  const Truth mixed = [](auto& at) { return at[1] / at[0] + 3 * at[0]; };
  EXPECT_EQ(fit(product, grid, 0).law.formula(names_), "4 + 0.01 * n^2 / p");
  for (const Truth& truth : {product, sum, mixed})
    EXPECT_NEAR(fit(truth, grid, 0.02).law.value({128, 1000}) / truth({128, 1000}), 1, 0.1);
}

TEST_F(PlantedLaw, ThreeParametersAddOrMultiply) {
  std::vector<Setting> grid;
  for (const double p : {2, 4, 8, 16})
    for (const double n : {100, 200, 300, 400})
      for (const double m : {1, 2, 4, 8}) grid.push_back({p, n, m});
  const Truth product = [](auto& at) { return 4 + 0.01 * at[1] * at[1] * at[2] / at[0]; };
  const Truth sum = [](auto& at) { return 30 * std::log2(at[0]) + at[1] / 2 + 3 * at[2] * at[2]; };
  EXPECT_EQ(fit(product, grid, 0).formula(names_), "4 + 0.01 * n^2 * m / p");
  for (const Truth& truth : {product, sum})
    EXPECT_NEAR(fit(truth, grid, 0.01).value({32, 800, 16}) / truth({32, 800, 16}), 1, 0.05);
}

TEST_F(PlantedLaw, ALawThatLevelsOffIsNotTakenToGoOn) {
  const Truth truth = [](auto& at) { return 100 * at[0] / (at[0] + 8); };
  EXPECT_EQ(fit(truth, five_, 0).formula(names_), "100 * p / (p + 8)");
}

TEST_F(PlantedLaw, ALawThatChangesAtAPointIsFollowedFromThere) {
  std::vector<Setting> ten;
  for (int p = 1; p <= 10; ++p) ten.push_back({1.0 * p});
  const Truth bent = [](auto& at) { return at[0] < 6 ? at[0] * at[0] : 30 + at[0]; };
  const Fit found = fit(bent, ten, 0);
  EXPECT_NEAR(found.value({20}), 50, 1e-6);
  EXPECT_NEAR(found.value({3}), 9, 1e-6);
  const Truth capped = [](auto& at) { return std::min(at[0], 6.0); };
  EXPECT_NEAR(fit(capped, ten, 0.005).value({40}), 6, 0.1);
}

TEST_F(PlantedLaw, NoiseIsNoChangeOfLaw) {
  const std::vector<Setting> eight{{3}, {4}, {5}, {6}, {7}, {8}, {9}, {10}};
  int changes = 0;
  for (int trial = 0; trial < 60; ++trial) changes += fit(laws_[2].second, eight, 0.06).earlier ? 1 : 0;
  EXPECT_LE(changes, 3);
}

TEST_F(PlantedLaw, TooFewPointsGiveNoInterval) {
  const Truth truth = [](auto& at) { return 12 / at[0]; };
  EXPECT_FALSE(fit(truth, {{2}}, 0).estimate({8}).low);
  const Estimate from_two = fit(truth, {{2}, {4}}, 0).estimate({8});
  EXPECT_NEAR(from_two.value, 1.5, 1e-9);
  EXPECT_FALSE(from_two.low);
}

TEST_F(PlantedLaw, ZerosAndNegativeValuesAreFitted) {
  EXPECT_EQ(fit([](auto&) { return 0; }, three_, 0).estimate({8}).high, 0);
  EXPECT_NEAR(fit([](auto& at) { return std::log2(at[0]); }, three_, 0).estimate({8}).value, 3, 1e-6);
  EXPECT_NEAR(fit([](auto& at) { return 10 - at[0]; }, five_, 0).estimate({64}).value, -54, 1e-6);
}

}  // namespace
}  // namespace rankscope::scaling
