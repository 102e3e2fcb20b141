#include "features/states/model/memory.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/statistics.hpp"
#include "features/states/model/checks.hpp"
#include "features/states/model/ratio.hpp"

namespace rankscope::model {
namespace {

/// Some states in a row. Gram 0 is the empty one.
struct Gram {
  uint32_t prefix = 0, suffix = 0;  ///< without its last state, and without its first
  uint32_t last = 0, length = 0;
  std::array<double, 2> seen{}, followed{};  ///< in the even and the odd batches
};

/// The longest gram that ends at a visit implies the shorter ones, so a visit costs one look-up.
class Grams {
 public:
  std::vector<Gram> all{1};

  template <class Visitor>
  void walk(const Observed& observed, const Visitor& visit) {
    uint32_t at = 0;
    observed.for_each_step([&](const Step& step) {
      if (step.previous == sequences::StateId::none) at = 0;
      at = extended(all[at].length > highest_order ? all[at].suffix : at, step.node);
      visit(at, step.batch);
    });
  }

  void count(const Observed& observed) {
    walk(observed, [&](uint32_t gram, size_t batch) { ++all[gram].seen[batch % 2]; });
    for (size_t gram = all.size(); --gram > 0;)
      for (const size_t half : {0, 1}) {
        all[all[gram].suffix].seen[half] += all[gram].seen[half];
        all[all[gram].prefix].followed[half] += all[gram].seen[half];
      }
  }

 private:
  uint32_t extended(uint32_t prefix, uint32_t state) {
    constexpr size_t most_grams = 1'000'000;  // bounds the memory; past it, only pairs are added
    const uint64_t key = uint64_t{prefix} << 32 | state;
    if (const auto known = places_.find(key); known != places_.end()) return known->second;
    const uint32_t suffix = prefix == 0 ? 0 : extended(all[prefix].suffix, state);
    if (all.size() >= most_grams && all[prefix].length > 1) return suffix;
    all.push_back({prefix, suffix, state, all[prefix].length + 1});
    return places_[key] = static_cast<uint32_t>(all.size() - 1);
  }

  std::unordered_map<uint64_t, uint32_t> places_;
};

/// By gram and half: the bits that its history saves on its last state, against the first order.
std::vector<std::array<double, 2>> bits_saved(const std::vector<Gram>& grams, size_t states) {
  std::vector<std::array<double, 2>> odds(grams.size()), saved(grams.size());
  for (size_t at = 1; at < grams.size(); ++at) {
    const Gram& gram = grams[at];
    for (const size_t half : {0, 1}) {
      // A history leans on the next shorter one. The first order hardly does, or it would lose for that
      // alone.
      const bool is_long = gram.length > 2;
      const double lean = is_long ? 8 : 0.01;
      const double shorter = is_long ? odds[gram.suffix][half] : 1 / static_cast<double>(states);
      odds[at][half] =
          (gram.seen[1 - half] + lean * shorter) / (grams[gram.prefix].followed[1 - half] + lean);
      if (is_long) saved[at][half] = saved[gram.suffix][half] + std::log2(odds[at][half] / shorter);
    }
  }
  return saved;
}

/// By order: the bits saved a transition. Also gives the count of transitions.
std::vector<Ratio> score_orders(Grams& grams, const Observed& observed, double& transitions) {
  const auto saved = bits_saved(grams.all, observed.state_count());
  std::vector<double> counts(observed.batch_count());
  std::vector<std::vector<double>> bits(highest_order + 1, counts);
  grams.walk(observed, [&](uint32_t gram, size_t batch) {
    if (grams.all[gram].length > 1) ++counts[batch];
    for (size_t order = highest_order; order > 1; --order) {
      if (grams.all[gram].length > order + 1) gram = grams.all[gram].suffix;
      bits[order][batch] += saved[gram][batch % 2];
    }
  });
  transitions = std::reduce(counts.begin(), counts.end());
  std::vector<Ratio> scores(bits.size());
  for (size_t order = 1; order < bits.size(); ++order) scores[order] = estimate_ratio(bits[order], counts);
  return scores;
}

/// The histories that were seen often enough, and of those the most common.
std::vector<Context> common_contexts(const std::vector<Gram>& grams, size_t order) {
  constexpr double fewest_seen = 10;
  constexpr size_t most_edges = 100'000;
  std::map<std::pair<double, uint32_t>, std::vector<Chain::Edge>> by_count;
  for (const Gram& gram : grams) {
    const double followed = grams[gram.prefix].followed[0] + grams[gram.prefix].followed[1];
    if (gram.length > 2 && gram.length <= order + 1 && followed >= fewest_seen)
      by_count[{-followed, gram.prefix}].push_back({gram.last, std::llround(gram.seen[0] + gram.seen[1])});
  }
  std::vector<Context> contexts;
  size_t kept = 0;
  for (auto& [key, edges] : by_count) {
    if ((kept += edges.size()) > most_edges) break;
    Context& context = contexts.emplace_back(Context{.edges = std::move(edges)});
    sequences::weigh_edges(context.edges);
    for (uint32_t gram = key.second; gram != 0; gram = grams[gram].prefix)
      context.history.insert(context.history.begin(), grams[gram].last);
  }
  return contexts;
}

}  // namespace

Memory test_memory(const Observed& observed) {
  constexpr double trifling_bits = 0.02;
  Grams grams;
  grams.count(observed);
  double transitions = 0;
  const std::vector<Ratio> scores = score_orders(grams, observed, transitions);
  if (transitions < fewest_transitions || scores[1].freedom < 1) return {untested("memory")};
  const double best = std::ranges::max(std::span(scores).subspan(2), {}, &Ratio::value).value;
  size_t order = 2;
  while (scores[order].value < best - 0.05 * std::abs(best)) ++order;
  const Ratio& score = scores[order];
  const double t = score.value / std::max(std::sqrt(score.variance), 1e-9);
  const double p_value = std::min(1.0, student_cdf(-t, score.freedom) * (highest_order - 1));
  Check check{"memory",
              p_value >= significance || score.value <= trifling_bits,
              t,
              p_value,
              std::max(0.0, score.value),
              "earlier states give no steady gain"};
  if (p_value >= significance && score.value > 4 * trifling_bits) {
    check.passed.reset();
    check.verdict =
        fmt::format("cannot tell: earlier states gain {:.2f} bits, but not steadily", score.value);
  }
  if (check.passed != false) return {check};
  check.verdict =
      fmt::format("the last {} states predict better than one, by {:.2f} bits", order, score.value);
  return {check, common_contexts(grams.all, order)};
}

}  // namespace rankscope::model
