#include "features/patterns/sweep.hpp"

#include "features/patterns/partition.hpp"
#include "features/patterns/repetitions.hpp"

namespace rankscope::patterns {
namespace {

/// Contenders that have channels in common.
class Race {
 public:
  Race(Claims& claims, std::vector<uint32_t>& floors, std::vector<Contender*> contenders)
      : claims_(claims), floors_(floors), contenders_(std::move(contenders)) {}

  void run() {
    while (!contenders_.empty()) {
      if (std::ranges::any_of(contenders_, [&](Contender* one) {
            return one->scanner->starts_at_once(floors_) && take(*one);
          }))
        continue;
      std::erase_if(contenders_, [](Contender* one) { return !one->scanner->finds_one(); });
      if (contenders_.empty()) return;
      Contender& winner = choose();
      winner.scanner->keep_in_step(floors_);
      take(winner);
    }
  }

 private:
  /// After a broken instance, its second half and the next one's first half may fit another variant and end
  /// sooner. So one that is running already goes first.
  Contender& choose() const {
    if (contenders_.size() == 1) return *contenders_.front();
    std::vector<std::pair<bool, Time>> keys;
    keys.reserve(contenders_.size());
    for (const Contender* one : contenders_) {
      const Scanner& scanner = *one->scanner;
      const bool goes_on =
          one->whole > 0 && 2 * scanner.passed_over(floors_) <= 3 * scanner.layout.plain_slots;
      keys.emplace_back(!goes_on, scanner.last_send());
    }
    return *contenders_[std::ranges::min_element(keys) - keys.begin()];
  }

  bool take(Contender& winner) {
    Scanner& scanner = *winner.scanner;
    const Layout& layout = scanner.layout;
    const InstanceId id(claims_.matches.instances.size());
    const auto claim = [&](const Channel& channel, uint32_t item) {
      claims_.take(channel, item, id);
      uint32_t& floor = floors_[layout.graph.index_of(channel)];
      floor = std::max(floor, item + 1);
    };
    scanner.keep_usual_leaders(floors_);
    scanner.prefer_kin();
    const Positions& at = scanner.positions();
    ItemId first;
    if (layout.reference.blocks.empty()) {
      for (const Queue& queue : layout.queues)
        for (const int32_t slot : queue.slots) claim(*queue.channel, at[slot]);
      first = ItemId(at.front());
    } else {
      const Repetitions repetitions = take_repetitions(layout, at, scanner.gap);
      if (repetitions.fault) {
        scanner.reject(repetitions.fault->first, repetitions.fault->second);
        return false;
      }
      for (const auto& [slot, item] : repetitions.taken) claim(*layout.queue_of(slot).channel, item);
      first = ItemId(std::ranges::min(repetitions.taken).second);
    }
    claims_.matches.instances.push_back({winner.enrol(claims_.matches), first});
    ++winner.whole;
    return true;
  }

  Claims& claims_;
  std::vector<uint32_t>& floors_;
  std::vector<Contender*> contenders_;
};

}  // namespace

uint32_t Contender::enrol(Matches& matches) {
  if (!placed) {
    placed = static_cast<uint32_t>(matches.placed.size());
    matches.placed.push_back({pattern, parameters, scanner->layout.group.ranks});
  }
  return *placed;
}

void sweep(Claims& claims, std::vector<Contender>& contenders) {
  std::vector<uint32_t> floors(claims.graph.channels.size());
  std::vector<size_t> first_user(floors.size(), SIZE_MAX);
  Partition rivals(contenders.size());
  for (size_t index = 0; index < contenders.size(); ++index)
    for (const Queue& queue : contenders[index].scanner->layout.queues) {
      if (queue.channel->size() == 0) continue;
      const size_t channel = claims.graph.index_of(*queue.channel);
      floors[channel] = queue.channel->begin;
      first_user[channel] = std::min(first_user[channel], index);
      rivals.union_set(first_user[channel], index);
    }
  for (const std::vector<size_t>& set : sets_of(rivals)) {
    std::vector<Contender*> racing;
    racing.reserve(set.size());
    for (const size_t index : set) racing.push_back(&contenders[index]);
    Race(claims, floors, std::move(racing)).run();
  }
}

}  // namespace rankscope::patterns
