// Naming new parts after old ones: a matching of greatest weight, by shortest augmenting paths over the pairs
// that overlap.
#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include "features/mesh/balancers/methods.hpp"

namespace rankscope::balancers {
namespace {

struct NameOffer {
  int32_t name;
  double bytes;  ///< that stay if the part takes this name
};
using NameOffers = std::vector<std::vector<NameOffer>>;

/// So that elements with nothing to migrate still stay where they can.
constexpr double least_migration_bytes = 1.0 / 1024;

NameOffers offered_names(const Problem& problem, const std::vector<int32_t>& parts,
                         const std::vector<bool>& is_fixed) {
  const size_t count = problem.shares.size();
  const std::vector<float>& bytes = problem.graph.migration_bytes;
  NameOffers offers(count);
  for (size_t element = 0; element < parts.size(); ++element) {
    const int32_t part = parts[element];
    const int32_t name = problem.current[element];
    if (is_fixed[part] || is_fixed[name] || problem.shares[part] != problem.shares[name]) continue;
    if (offers[part].empty() || offers[part].back().name != name) offers[part].push_back({name, 0});
    offers[part].back().bytes += std::max<double>(least_migration_bytes, bytes.empty() ? 0 : bytes[element]);
  }
  std::vector<double> sums(count);
  for (auto& list : offers) {
    for (const NameOffer& offer : list) sums[offer.name] += offer.bytes;
    for (NameOffer& offer : list) offer.bytes = std::exchange(sums[offer.name], 0);
    std::erase_if(list, [](const NameOffer& offer) { return offer.bytes == 0; });
  }
  return offers;
}

/// The Hungarian method. Name count + p stands for leaving part p without one.
class NameMatching {
 public:
  explicit NameMatching(NameOffers offers)
      : offers_(std::move(offers)), held_(offers_.size(), {-1, 0}), names_(2 * offers_.size()) {
    for (int32_t part = 0; part < std::ssize(offers_); ++part) {
      offers_[part].push_back({static_cast<int32_t>(offers_.size()) + part, 0});
      add(part);
    }
  }

  /// -1 if it has none.
  int32_t name_of(size_t part) const { return held_[part].name < std::ssize(held_) ? held_[part].name : -1; }

 private:
  struct Name {
    int32_t holder = -1;
    double price = 0;
    // Of the search for part `search`:
    int32_t search = -1;
    bool is_settled = false;
    double distance = 0;
    int32_t bidder = -1;
    double bid = 0;
  };
  using Frontier = std::priority_queue<std::pair<double, int32_t>, std::vector<std::pair<double, int32_t>>,
                                       std::greater<>>;

  void place_bids(int32_t search, int32_t bidder, double base, Frontier& frontier) {
    for (const NameOffer& offer : offers_[bidder]) {
      Name& name = names_[offer.name];
      const double distance = base + name.price - offer.bytes;
      if (name.search == search && (name.is_settled || name.distance <= distance)) continue;
      name = {name.holder, name.price, search, false, distance, bidder, offer.bytes};
      // Of names equally near, a free one comes first and ends the search.
      frontier.emplace(distance, name.holder < 0 ? ~offer.name : offer.name);
    }
  }

  void add(int32_t part) {
    Frontier frontier;
    std::vector<int32_t> settled;
    place_bids(part, part, 0, frontier);
    while (frontier.top().second >= 0) {
      const int32_t index = frontier.top().second;
      frontier.pop();
      Name& name = names_[index];
      if (std::exchange(name.is_settled, true)) continue;
      settled.push_back(index);
      place_bids(part, name.holder, name.distance + held_[name.holder].bytes - name.price, frontier);
    }
    for (const int32_t index : settled) names_[index].price += frontier.top().first - names_[index].distance;
    for (int32_t index = ~frontier.top().second; index >= 0;) {
      Name& name = names_[index];
      name.holder = name.bidder;
      index = std::exchange(held_[name.bidder], {index, name.bid}).name;
    }
  }

  NameOffers offers_;
  std::vector<NameOffer> held_;
  std::vector<Name> names_;
};

}  // namespace

void relabel(const Problem& problem, std::vector<int32_t>& parts) {
  if (problem.current.empty()) return;
  const size_t count = problem.shares.size();
  std::vector<bool> is_fixed(count);
  for (size_t element = 0; element < parts.size(); ++element)
    if (is_pinned(problem, element)) is_fixed[parts[element]] = true;

  const NameMatching matching(offered_names(problem, parts, is_fixed));
  std::vector<int32_t> names(count);
  std::vector<bool> is_taken(count);
  for (size_t part = 0; part < count; ++part) {
    names[part] = is_fixed[part] ? static_cast<int32_t>(part) : matching.name_of(part);
    if (names[part] >= 0) is_taken[names[part]] = true;
  }
  std::map<double, std::queue<int32_t>> spare;
  for (size_t name = 0; name < count; ++name)
    if (!is_taken[name]) spare[problem.shares[name]].push(static_cast<int32_t>(name));
  for (size_t part = 0; part < count; ++part) {
    if (names[part] >= 0) continue;
    auto& of_this_share = spare[problem.shares[part]];
    names[part] = of_this_share.front();
    of_this_share.pop();
  }
  for (int32_t& part : parts) part = names[part];
}

}  // namespace rankscope::balancers
