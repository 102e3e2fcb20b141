#include "features/hang/thread_cycles.hpp"

#include <fmt/core.h>

#include "features/common/describe.hpp"
#include "features/hang/position_words.hpp"

namespace rankscope {
namespace {

std::optional<size_t> stuck_holder(const Standstill& all, size_t index) {
  const Position& position = all.positions[index];
  if (position.state != Position::State::held || !all.graph.is_stuck(all.nodes[index])) return std::nullopt;
  for (const uint32_t thread : all.trace.ranks[position.rank].threads[position.thread].needs)
    if (const auto other = all.position_of(position.rank, thread);
        other && all.graph.is_stuck(all.nodes[*other]))
      return other;
  return std::nullopt;
}

}  // namespace

std::vector<size_t> follow_threads(const Standstill& all, size_t position) {
  std::vector<size_t> chain;
  for (std::optional next = position; next && std::ranges::count(chain, *next) == 0;
       next = stuck_holder(all, *next))
    chain.push_back(*next);
  return chain;
}

std::vector<size_t> find_thread_cycle(const Standstill& all) {
  for (size_t index = 0; index < all.positions.size(); ++index) {
    if (!stuck_holder(all, index)) continue;
    std::vector<size_t> chain = follow_threads(all, index);
    if (const auto again = stuck_holder(all, chain.back()))
      return {std::ranges::find(chain, *again), chain.end()};
  }
  return {};
}

std::string describe_held(const Standstill& all, size_t position) {
  const Position& held = all.positions[position];
  const std::string others = describe_arguments(all.trace, held);
  return fmt::format("thread {} of rank {} waits {}{}", held.thread, held.rank,
                     describe_position(all.trace, held), others.empty() ? "" : " " + others);
}

}  // namespace rankscope
