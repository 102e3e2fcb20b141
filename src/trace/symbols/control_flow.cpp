#include "trace/symbols/control_flow.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <ranges>

#include "trace/symbols/flow_graph.hpp"

namespace rankscope {
namespace {

using Blocks = boost::dynamic_bitset<>;
using Ways = std::vector<std::vector<uint32_t>>;

template <class Visit>
void for_each_block(const Blocks& blocks, const Visit& visit) {
  for (size_t block = blocks.find_first(); block != Blocks::npos; block = blocks.find_next(block))
    visit(static_cast<uint32_t>(block));
}

/// What lies one or more steps from `from`, by way of `open` blocks.
Blocks reach(const Ways& ways, const Blocks& from, const Blocks& open) {
  Blocks reached(from.size());
  std::vector<uint32_t> pending;
  for_each_block(from, [&](uint32_t block) { pending.push_back(block); });
  while (!pending.empty()) {
    const uint32_t block = pending.back();
    pending.pop_back();
    for (const uint32_t next : ways[block])
      if (open[next] && !reached.test_set(next)) pending.push_back(next);
  }
  return reached;
}

/// One trip through a function or a loop: its ways lack those that begin another.
struct Body {
  Blocks blocks, first, last;
  Ways next, previous;

  Blocks only(size_t block) const { return Blocks(blocks.size()).set(block); }

  /// Empty if the block lies in none.
  Blocks loop_around(size_t block) const {
    return reach(next, only(block), blocks) & reach(previous, only(block), blocks);
  }

  Blocks entries_of(const Blocks& loop) const { return (steps(next, blocks - loop) | first) & loop; }

  Blocks steps(const Ways& ways, const Blocks& from) const {
    Blocks reached(from.size());
    for_each_block(from, [&](uint32_t block) {
      for (const uint32_t other : ways[block]) reached.set(other);
    });
    return reached;
  }

  /// Makes the ways from `loop` to `heads` begin a trip.
  void cut(const Blocks& loop, const Blocks& heads) {
    last |= steps(previous, heads) & loop;
    first |= heads;
    for_each_block(
        loop, [&](uint32_t block) { std::erase_if(next[block], [&](uint32_t to) { return heads[to]; }); });
    for_each_block(heads, [&](uint32_t block) {
      std::erase_if(previous[block], [&](uint32_t from) { return loop[from]; });
    });
  }

  /// The last branches on the ways into a loop.
  Blocks guards_of(const Blocks& loop) const {
    Blocks straight(loop.size());
    for_each_block(blocks - loop,
                   [&](uint32_t block) { straight[block] = next[block].size() == 1 && !last[block]; });
    return steps(previous, loop | reach(previous, loop, straight)) & blocks;
  }

  bool is_sure(const Blocks& statement) const {
    const Blocks open = blocks - statement;
    return !((first & open) | reach(next, first & open, open)).intersects(last);
  }
};

class FunctionReader {
 public:
  FunctionReader(const symbols::FlowGraph& graph, std::span<const uint64_t> calls, Flows& flows)
      : graph_(graph), calls_(calls), flows_(flows) {
    const size_t size = graph.blocks.size();
    const Blocks none(size);
    whole_ = {~none, Blocks(size).set(0), none, Ways(size), Ways(size)};
    for (uint32_t block = 0; block < size; ++block) {
      whole_.next[block] = graph.blocks[block].next;
      for (const uint32_t next : whole_.next[block]) whole_.previous[next].push_back(block);
      whole_.last[block] = graph.blocks[block].returns;
    }
    whole_.blocks = whole_.first | reach(whole_.next, whole_.first, whole_.blocks);
    returning_ = whole_.last | reach(whole_.previous, whole_.last, whole_.blocks);
    describe(whole_, {.body = graph.blocks.front().begin});
  }

 private:
  Body body_of(const Body& outer, const Blocks& loop) const {
    const Blocks none(loop.size());
    Body body{loop, none, none, outer.next, outer.previous};
    Blocks exits = whole_.steps(whole_.previous, returning_ - loop) & loop;
    if (exits.none()) exits = whole_.steps(whole_.previous, ~loop) & loop;  // it ends the program
    // If it is entered in several places, the way from one to the next passes no test of the loop.
    const Blocks heads = outer.entries_of(loop), plain = loop - exits;
    const Blocks tested = loop - (heads & plain) - reach(body.next, heads & plain, plain);
    body.cut(heads.count() > 1 && body.steps(body.next, tested).intersects(heads) ? tested : loop, heads);
    // Of `if (step % 10 == 0)` at a loop's top, a compiler may make a loop around the rest. That has no test
    // of its own.
    if (exits.any())
      if (const Blocks rest = body.loop_around(exits.find_first()); exits.is_subset_of(rest))
        body.cut(rest, body.entries_of(rest));
    return body;
  }

  std::vector<std::pair<uint64_t, uint64_t>> calls_in(const Blocks& blocks) const {
    std::vector<std::pair<uint64_t, uint64_t>> ranges;
    bool is_open = false;
    for (const uint64_t call : calls_) {
      const bool was_open = std::exchange(is_open, blocks[graph_.block_of(call)]);
      if (is_open && !was_open) ranges.emplace_back(call, call);
      if (is_open) ranges.back().second = call;
    }
    return ranges;
  }

  void describe(const Body& body, Statement statement) {
    Blocks left = body.blocks;
    for (const uint64_t call : calls_) {
      const uint32_t block = graph_.block_of(call);
      if (!left[block]) continue;
      const Blocks loop = body.loop_around(block);
      const Blocks own = loop | body.only(block);
      left -= own;
      statement.later = calls_in(reach(body.next, own, body.blocks - own));
      statement.is_sure = body.is_sure(own);
      statement.is_likely = statement.is_sure || (loop.any() && body.is_sure(loop | body.guards_of(loop)));
      for (const uint64_t within : calls_)
        if (own[graph_.block_of(within)]) flows_[within].push_back(statement);
      if (loop.none()) continue;
      const Body inner = body_of(body, loop);
      describe(inner,
               {graph_.blocks[inner.first.find_first()].begin, graph_.blocks[inner.last.find_first()].last});
    }
  }

  const symbols::FlowGraph& graph_;
  std::span<const uint64_t> calls_;
  Flows& flows_;
  Body whole_;
  Blocks returning_;
};

}  // namespace

bool Statement::leads_to(uint64_t call) const {
  return std::ranges::any_of(later,
                             [&](const auto& range) { return range.first <= call && call <= range.second; });
}

Flows read_flows(const Path& binary, const std::set<uint64_t>& calls) {
  // The work grows as their product.
  constexpr uint64_t most_bytes = 1 << 20, most_calls = 2000;
  const symbols::MachineCode code(binary);
  const std::set<uint64_t> dead_ends = code.dead_ends();
  Flows flows;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<uint64_t>> by_function;
  for (const uint64_t call : calls) {
    flows[call];
    by_function[code.extent_around(call)].push_back(call);
  }
  for (const auto& [extent, own] : by_function)
    if (const auto [begin, end] = extent;
        begin < end && end - begin <= most_bytes && own.size() <= most_calls)
      FunctionReader(symbols::FlowGraph(code, dead_ends, begin, end), own, flows);
  return flows;
}

}  // namespace rankscope
