// Pairs the sends and receives of a draft.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <tuple>
#include <utility>

#include "features/patterns/language/interpreter.hpp"

namespace rankscope::patterns {
namespace {

using Event = Draft::Event;

Range common(Range a, Range b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

/// False if nothing can meet both.
bool merge(Condition& into, const Condition& other) {
  into.tag = common(into.tag, other.tag);
  into.bytes = common(into.bytes, other.bytes);
  into.send_forms |= other.send_forms;
  into.receive_forms |= other.receive_forms;
  if (!into.collective) into.collective = other.collective;
  if (into.root == nothing) into.root = other.root;
  return into.tag.low <= into.tag.high && into.bytes.low <= into.bytes.high &&
         (!other.collective || other.collective == into.collective) &&
         (other.root == nothing || other.root == into.root);
}

/// A send or a receive. Sorting brings those of one channel together, in the order of the text.
struct End {
  std::tuple<int32_t, int32_t, bool> channel;  ///< source, destination, and whether it is in a block
  int32_t event = 0;
};

class Linker {
 public:
  Linker(Draft& draft, Refusal& refusal)
      : draft_(draft), refusal_(refusal), tied_parts_(draft.parts.size()) {}

  std::optional<Reference> link() {
    if (!link_messages() || !link_collectives() || !gather_blocks()) return std::nullopt;
    reference_.places = std::move(draft_.places);
    return std::move(reference_);
  }

 private:
  Node& node(const Event& event) { return draft_.places[event.place][event.node]; }
  const Event& take(End& end) { return draft_.events[std::exchange(end.event, nothing)]; }
  const Range& tag(const End& end) const { return draft_.conditions[draft_.events[end.event].condition].tag; }

  bool refuse(const Event& event, std::string_view cause) {
    refusal_ = {event.definition, event.at, cause, event.place, event.peer};
    return false;
  }

  /// Until `gather_blocks`, a slot's block is one of the parts that hold it.
  void open_slot(const Event& event, int32_t source, int32_t destination) {
    node(event).slot = reference_.slots.size();
    reference_.slots.push_back({source, destination, event.part, draft_.conditions[event.condition]});
  }

  bool join_slot(const Event& event, int32_t index) {
    Slot& slot = reference_.slots[index];
    node(event).slot = index;
    if (event.part != nothing) tied_parts_.union_set(event.part, slot.block);
    return merge(slot.condition, draft_.conditions[event.condition]) ||
           refuse(event, "nothing can meet the conditions of both this and the statement that it pairs with");
  }

  bool link_messages() {
    std::vector<End> sends, receives;
    reference_.slots.reserve(draft_.events.size() / 2);
    for (int32_t i = 0; i < std::ssize(draft_.events); ++i) {
      const Event& event = draft_.events[i];
      const bool in_block = event.part != nothing;
      if (node(event).kind == Node::Kind::receive)
        receives.push_back({{event.peer, event.place, in_block}, i});
      if (node(event).kind != Node::Kind::send) continue;
      if (!draft_.conditions[event.condition].is_one_sided())
        sends.push_back({{event.place, event.peer, in_block}, i});
      open_slot(event, event.place, event.peer);
    }
    const auto by_tag = [&](const End& a, const End& b) {
      return a.channel != b.channel ? a.channel < b.channel : tag(a) < tag(b);
    };
    // What is left then has a tag on one end only, or tags that overlap.
    const auto by_channel = [](const End& a, const End& b) { return a.channel < b.channel; };
    if (!pair(sends, receives, by_tag) || !pair(sends, receives, by_channel)) return false;
    if (!sends.empty()) return refuse(draft_.events[sends[0].event], "no receive pairs with this send");
    return receives.empty() || refuse(draft_.events[receives[0].event], "no send pairs with this receive");
  }

  /// Pairs the nth send with the nth receive among those that `before` does not tell apart. Leaves the rest.
  template <class Before>
  bool pair(std::vector<End>& sends, std::vector<End>& receives, Before before) {
    std::ranges::stable_sort(sends, before);
    std::ranges::stable_sort(receives, before);
    size_t send = 0, receive = 0;
    while (send < sends.size() && receive < receives.size()) {
      if (before(sends[send], receives[receive]))
        ++send;
      else if (before(receives[receive], sends[send]))
        ++receive;
      else if (!join_slot(take(receives[receive++]), node(take(sends[send++])).slot))
        return false;
    }
    for (std::vector<End>* ends : {&sends, &receives}) {
      std::erase_if(*ends, [](const End& end) { return end.event == nothing; });
      std::ranges::sort(*ends, {}, &End::event);
    }
    return true;
  }

  /// Place 0 opens the slots, and each other place's nth collective joins the nth of them.
  bool link_collectives() {
    constexpr std::string_view lonely = "not every place takes part in this collective";
    std::vector<const Event*> opened[2];  // outside blocks, and inside
    std::vector<size_t> counts(2 * draft_.places.size());
    for (const Event& event : draft_.events) {
      if (node(event).kind != Node::Kind::collective) continue;
      const bool in_block = event.part != nothing;
      const size_t nth = counts[2 * event.place + in_block]++;
      if (event.place == 0) {
        opened[in_block].push_back(&event);
        open_slot(event, nothing, nothing);
      }
      if (nth >= opened[in_block].size()) return refuse(event, lonely);
      if (!join_slot(event, node(*opened[in_block][nth]).slot)) return false;
    }
    for (size_t i = 0; i < counts.size(); ++i)
      if (counts[i] < opened[i % 2].size()) return refuse(*opened[i % 2][counts[i]], lonely);
    return true;
  }

  bool gather_blocks() {
    std::vector<Block>& blocks = reference_.blocks;
    std::vector<int32_t> block_of(draft_.parts.size(), nothing);
    for (int32_t i = 0; i < std::ssize(reference_.slots); ++i) {
      Slot& slot = reference_.slots[i];
      if (slot.block == nothing) continue;
      int32_t& block = block_of[tied_parts_.find_set(slot.block)];
      if (block == nothing) {
        block = blocks.size();
        blocks.push_back({INT64_MAX});
      }
      slot.block = block;
      blocks[block].slots.push_back(i);
    }

    std::vector<int32_t> latest_part(blocks.size(), nothing);
    for (const Event& event : draft_.events) {
      if (event.part == nothing) continue;
      const int32_t block = block_of[tied_parts_.find_set(event.part)];
      int32_t& latest = latest_part[block];
      if (latest != nothing && latest != event.part && draft_.parts[latest].place == event.place)
        return refuse(event,
                      "messages tie this to another 'optional' or 'repeat' of its place; make them one");
      latest = event.part;
      blocks[block].most = std::min(blocks[block].most, draft_.parts[latest].most);
    }
    return true;
  }

  Draft& draft_;
  Refusal& refusal_;
  Reference reference_;
  boost::disjoint_sets_with_storage<> tied_parts_;  ///< by a slot that they share
};

}  // namespace

std::optional<Reference> link(Draft draft, Refusal& refusal) { return Linker(draft, refusal).link(); }

}  // namespace rankscope::patterns
