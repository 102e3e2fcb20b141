#include "features/patterns/sweep.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace rankscope::patterns {
namespace {

/// Contenders that have channels in common.
class Race {
 public:
  Race(Claims& claims, std::vector<Contender*> contenders)
      : claims_(claims), contenders_(std::move(contenders)), first_(claims.instances.size()) {
    for (const Contender* one : contenders_)
      channels_.insert(channels_.end(), one->channels.begin(), one->channels.end());
    std::ranges::sort(channels_);
    channels_.erase(std::unique(channels_.begin(), channels_.end()), channels_.end());
  }

  bool run(Breaks breaks, bool is_last) {
    for (scan(); bar_lines(contenders_); scan()) {
      std::set<uint32_t> all;
      for (const auto& [one, index] : all_found()) all.insert(index);
      claims_.give_up(all, first_, channels_);
    }
    if (first_ == claims_.instances.size()) return false;
    // One wrong message can complete a larger pattern, which must not rob the steady one.
    std::set<uint32_t> waiting;
    for (const auto& [one, index] : all_found()) {
      Placed& placed = claims_.placed[index];
      placed.is_chance = is_chance(*one, placed);
      if (!is_last && placed.is_chance && placed.pattern->is_builtin)
        one->is_put_off = waiting.insert(index).second;
    }
    claims_.give_up(waiting, first_, channels_);
    const size_t breaks_before = claims_.breaks.size();
    if (breaks != Breaks::none) mend_all(breaks);
    bool has_left = false;
    for (const auto& [one, index] : all_found()) {
      one->is_put_off |= claims_.breaks.size() > breaks_before;  // they may yet be withdrawn
      has_left |= claims_.placed[index].count > 1 && count_left(claims_.placed[index]) > 0;
      choose_name(*one, claims_.placed[index], breaks == Breaks::expected);
    }
    pair_up(claims_, breaks_before);
    return has_left;
  }

 private:
  /// Each `Placed` that has instances, with its contender; those with most come first.
  std::vector<std::pair<Contender*, uint32_t>> all_found() const {
    std::vector<std::pair<Contender*, uint32_t>> all;
    for (Contender* one : contenders_)
      for (const auto& [lines, index] : one->found)
        if (claims_.placed[index].count > 0) all.emplace_back(one, index);
    std::ranges::stable_sort(all, std::greater(),
                             [&](const auto& one) { return claims_.placed[one.second].count; });
    return all;
  }

  /// Takes the instance that ends first, and then those that follow it from the same lines.
  void scan() {
    constexpr int64_t patience = 64;  // a variant that finds only wrong instances would do so to the end
    std::set<std::pair<Time, size_t>> due;  // when each contender's next instance ends, at the earliest
    for (size_t index = 0; index < contenders_.size(); ++index) {
      contenders_[index]->rewind();
      contenders_[index]->patience = patience;
      due.emplace(INT64_MIN, index);
    }
    // Often one variant has it all, and then the others need not search.
    const auto is_next = [](Contender* one) {
      return one->reference.blocks.empty() && one->finds_one(false);
    };
    const auto first = std::ranges::find_if(contenders_, is_next);
    for (bool goes_on = first != contenders_.end(); goes_on; goes_on = is_next(*first)) take_run(**first);
    while (!due.empty()) {
      const auto [earliest, index] = due.extract(due.begin()).value();
      Contender& one = *contenders_[index];
      if (!one.finds_one()) continue;
      Time end = 0;
      for (const Queue& queue : one.queues)
        if (!queue.slots.empty()) end = std::max(end, one.graph.sent_at(one.at[queue.slots.back()]));
      due.emplace(end, index);
      if (end <= earliest) take_run(one);
    }
  }

  void take_run(Contender& one) {
    const std::vector<uint32_t> items = one.reference.blocks.empty() ? one.at : one.take_repetitions();
    LineCounts lines;
    for (const uint32_t item : items) ++lines[claims_.line_of(item)];
    if (items.empty() || refuse_misjoined(one, lines)) return;
    const uint32_t index = place(claims_, one, one.at);
    for (LineCounts& most = claims_.placed[index].lines; const auto& [line, count] : lines)
      most[line] = std::max(most[line], count);
    claims_.add_instance(index, items);
    while (one.finds_next()) claims_.add_instance(index, one.at);
    one.patience += 4;
  }

  int64_t count_left(const Placed& placed) const {
    int64_t left = 0;
    for (const auto& [line, count] : claims_.free_on(channels_))
      left += placed.lines.contains(line) ? count : 0;
    return left;
  }

  void mend_all(Breaks breaks) {
    constexpr size_t most_read = 64;
    const auto all = all_found();
    for (size_t nth = 0; nth < std::min(all.size(), most_read); ++nth) {
      const auto [one, index] = all[nth];
      const Positions model = claims_.placed[index].model;
      if (claims_.placed[index].count < (breaks == Breaks::expected ? 1 : 2) ||
          count_left(claims_.placed[index]) == 0)
        continue;
      if (mend(claims_, *one, model, first_, breaks)) claims_.recount(channels_);
      // After a fault, the end of one trip and the start of the next may have passed for another variant.
      const int64_t left = count_left(claims_.placed[index]);
      for (Contender* rival : contenders_)
        if (rival != one && left > 0 && (left <= 2 * std::ssize(model) || rival->is_put_off) &&
            mend(claims_, *rival, rival->arrange(model), first_, breaks))
          claims_.recount(channels_);
    }
  }

  /// A collective is written as a loop, not with a line for each direction. In each stage of a butterfly, all
  /// send equally much. And four ranks that pass more than single numbers are far more often a grid.
  bool is_unlike_a_collective(const Placed& placed, const Pattern& first) const {
    if (count_lines(claims_.graph, placed.lines) > 2) return true;
    if (first.name != "butterfly" || !first.is_builtin) return false;
    const std::set<int64_t> sizes = claims_.graph.sizes_of(placed.model);
    return size_t{1} << std::min<size_t>(sizes.size(), 32) > placed.ranks.size() ||
           (claims_.graph.trace.ranks.size() == 4 && *sizes.rbegin() > 8);
  }

  /// Of the patterns that fit its model, the library's first gives the name, unless that is an unlikely
  /// collective.
  void choose_name(const Contender& winner, Placed& placed, bool keeps_name) const {
    std::vector<const Contender*> fitting;
    for (Contender* one : contenders_)
      if (one == &winner || (one->pattern != winner.pattern &&
                             std::ranges::count(fitting, one->pattern, &Contender::pattern) == 0 &&
                             one->is_instance(one->arrange(placed.model))))
        fitting.push_back(one);
    if (fitting.size() > 1 && is_unlike_a_collective(placed, *fitting.front()->pattern))
      std::ranges::stable_partition(fitting,
                                    [](const Contender* one) { return one->pattern->replaces.empty(); });
    const Contender* first = keeps_name ? &winner : fitting.front();
    placed.pattern = first->pattern;
    placed.parameters = first->built->variant.parameters;
    placed.ranks = first->group.ranks;
    placed.also.clear();
    for (const Contender* one : fitting)
      if (one != first) placed.also.push_back(one->pattern);
  }

  Claims& claims_;
  const std::vector<Contender*> contenders_;
  const InstanceId first_;  ///< of those that it has found
  std::vector<const Channel*> channels_;
};

}  // namespace

bool sweep(Claims& claims, Contenders& contenders, Breaks breaks, bool is_last) {
  std::unordered_map<const Channel*, size_t> first_user;
  boost::disjoint_sets_with_storage<> rivals(contenders.size());
  for (size_t index = 0; index < contenders.size(); ++index)
    for (const Channel* channel : contenders[index]->channels)
      rivals.union_set(first_user.try_emplace(channel, index).first->second, index);
  std::map<size_t, std::vector<Contender*>> races;
  for (size_t index = 0; index < contenders.size(); ++index)
    races[rivals.find_set(index)].push_back(contenders[index].get());
  bool has_left = false;
  for (const auto& [root, racing] : races) has_left |= Race(claims, racing).run(breaks, is_last);
  if (std::ranges::none_of(contenders, &Contender::is_put_off)) contenders.clear();
  return has_left;
}

}  // namespace rankscope::patterns
