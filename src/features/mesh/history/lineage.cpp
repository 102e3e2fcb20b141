#include "features/mesh/history/lineage.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace rankscope::mesh {
namespace {

/// What an id stands for, part of the way through a step's changes.
struct Estate {
  enum class State : uint8_t { unknown, spent, old, made };
  State state = State::unknown;
  int32_t depth = 0;
  std::vector<Inheritance> shares;  ///< `element` is not set yet
};

void join_shares(std::vector<Inheritance>& shares) {
  std::ranges::sort(shares, {}, &Inheritance::from);
  size_t kept = 0;
  for (const Inheritance& share : shares) {
    if (kept > 0 && shares[kept - 1].from == share.from)
      shares[kept - 1].share += share.share;
    else
      shares[kept++] = share;
  }
  shares.resize(kept);
}

class Succession {
 public:
  Succession(std::span<const uint64_t> old_ids, std::span<const int32_t> old_depths, Complaints& complaints)
      : old_ids_(old_ids), old_depths_(old_depths), complaints_(complaints) {}

  void apply_all(std::vector<std::span<const Family>> queues) {
    // Once all ranks wait, the first to go on is one that repeats another's report, then any.
    using enum Estate::State;
    while (!queues.empty()) {
      if (!advance(queues, old) && !advance(queues, spent)) advance(queues, unknown);
      std::erase_if(queues, [](const auto& queue) { return queue.empty(); });
    }
  }

  Lineage settle(std::span<const uint64_t> new_ids) && {
    std::vector<std::pair<uint64_t, Estate*>> made;
    for (auto& [id, estate] : estates_)
      if (estate.state == Estate::State::made) made.emplace_back(id, &estate);
    std::ranges::sort(made);
    lineage_.depths.resize(new_ids.size());
    lineage_.inheritance.reserve(old_ids_.empty() ? 0 : new_ids.size() + shares_made_);
    auto heir = made.begin();
    int32_t old = 0;
    for (int32_t element = 0; element < std::ssize(new_ids); ++element) {
      const uint64_t id = new_ids[element];
      while (heir != made.end() && heir->first < id) ++heir;
      while (old < std::ssize(old_ids_) && old_ids_[old] < id) ++old;
      if (heir != made.end() && heir->first == id) {
        add_heir(element, *heir->second);
      } else if (old < std::ssize(old_ids_) && old_ids_[old] == id) {
        lineage_.depths[element] = old_depths_[old];
        lineage_.inheritance.push_back({element, old, 1});
      }
    }
    return std::move(lineage_);
  }

 private:
  /// Applies the families whose old elements have come at least as far as `needed`.
  bool advance(std::vector<std::span<const Family>>& queues, Estate::State needed) {
    const auto is_ready = [&](uint64_t id) { return estate_of(id).state >= needed; };
    bool has_advanced = false;
    for (auto& queue : queues)
      while (!queue.empty() && std::ranges::all_of(queue.front().old_ids, is_ready)) {
        apply(queue.front());
        queue = queue.subspan(1);
        has_advanced = true;
        if (needed != Estate::State::old) break;
      }
    return has_advanced;
  }

  Estate& estate_of(uint64_t id) {
    const auto [entry, is_new] = estates_.try_emplace(id);
    if (!is_new) return entry->second;
    if (const auto old = std::ranges::lower_bound(old_ids_, id); old != old_ids_.end() && *old == id) {
      const auto from = static_cast<int32_t>(old - old_ids_.begin());
      entry->second = {Estate::State::old, old_depths_[from], {{0, from, 1}}};
    }
    return entry->second;
  }

  /// Takes all that the old elements have. None if an earlier family has taken it.
  std::optional<Estate> spend(const Family& family) {
    std::optional<Estate> pool;
    for (const uint64_t id : family.old_ids) {
      Estate& estate = estate_of(id);
      if (estate.state == Estate::State::spent) continue;
      if (!pool) pool = {.depth = estate.depth};
      pool->shares.insert(pool->shares.end(), estate.shares.begin(), estate.shares.end());
      estate = {Estate::State::spent};
    }
    return pool;
  }

  void apply(const Family& family) {
    std::optional<Estate> pool = spend(family);
    if (!pool) return;
    join_shares(pool->shares);
    for (Inheritance& share : pool->shares) share.share /= static_cast<float>(family.new_ids.size());
    limit_shares(family, pool->shares);
    if (family.is_refinement)
      ++lineage_.refined;
    else if (estate_of(family.new_ids[0]).state !=
             Estate::State::made)  // each rank may report its own children
      ++lineage_.coarsened;
    for (const uint64_t id : family.new_ids) {
      Estate& estate = estate_of(id);
      if (estate.state != Estate::State::made) estate = {Estate::State::made};
      estate.depth = pool->depth + (family.is_refinement ? 1 : -1);
      estate.shares.insert(estate.shares.end(), pool->shares.begin(), pool->shares.end());
    }
  }

  /// Joining n elements and splitting them again makes n * n shares, which must not exhaust memory.
  void limit_shares(const Family& family, std::vector<Inheritance>& shares) {
    constexpr size_t shares_per_id = 256;
    ids_seen_ += family.old_ids.size() + family.new_ids.size();
    if (shares_made_ + shares.size() * family.new_ids.size() > shares_per_id * ids_seen_) {
      complaints_.add("heirs", fmt::format("mesh element {} joins and splits too many others in one step, so "
                                           "its heirs count as new",
                                           family.old_ids[0]));
      shares.clear();
    }
    shares_made_ += shares.size() * family.new_ids.size();
  }

  void add_heir(int32_t element, Estate& estate) {
    join_shares(estate.shares);
    lineage_.depths[element] = estate.depth;
    for (const Inheritance& share : estate.shares)
      lineage_.inheritance.push_back({element, share.from, share.share});
  }

  std::span<const uint64_t> old_ids_;
  std::span<const int32_t> old_depths_;
  Complaints& complaints_;
  std::unordered_map<uint64_t, Estate> estates_;
  size_t ids_seen_ = 0, shares_made_ = 0;
  Lineage lineage_;
};

}  // namespace

Lineage follow_families(const std::vector<Stream>& streams, std::span<const uint64_t> old_ids,
                        std::span<const int32_t> old_depths, std::span<const uint64_t> new_ids,
                        Complaints& complaints) {
  std::vector<std::span<const Family>> queues;
  queues.reserve(streams.size());
  for (const Stream& stream : streams) queues.emplace_back(stream.families());
  Succession succession(old_ids, old_depths, complaints);
  succession.apply_all(std::move(queues));
  return std::move(succession).settle(new_ids);
}

}  // namespace rankscope::mesh
