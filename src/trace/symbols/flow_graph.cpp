#include "trace/symbols/flow_graph.hpp"

#include <algorithm>

namespace rankscope::symbols {
namespace {

using Listing = std::map<uint64_t, Instruction>;

/// The targets in the table of a switch, whose entries are addresses or else distances from the table.
template <class Entry>
std::vector<uint64_t> read_cases(const MachineCode& code, const Listing& listing, uint64_t table,
                                 uint64_t next_table) {
  constexpr size_t most = 4096;
  std::vector<uint64_t> cases;
  for (uint64_t at = table; at < std::min(next_table, table + most * sizeof(Entry)); at += sizeof(Entry)) {
    const std::optional<Entry> entry = code.datum<Entry>(at);
    const uint64_t target = entry.value_or(0) + (std::is_signed_v<Entry> ? table : 0);
    const bool is_here = target >= listing.begin()->first && target <= listing.rbegin()->first;
    if (is_here ? !listing.contains(target) : !code.is_code(target)) break;
    if (is_here) cases.push_back(target);
  }
  return cases;
}

/// By the address of each computed jump. It is taken to use the last table that is named before it.
std::map<uint64_t, std::vector<uint64_t>> find_switches(const MachineCode& code, const Listing& listing) {
  std::set<uint64_t> tables = {UINT64_MAX};
  std::vector<uint64_t> named;
  for (const auto& [address, instruction] : listing) tables.insert(instruction.table);
  std::map<uint64_t, std::vector<uint64_t>> switches;
  for (const auto& [address, instruction] : listing) {
    if (instruction.table != 0 && instruction.table != UINT64_MAX) named.push_back(instruction.table);
    if (instruction.kind != Instruction::Kind::computed_jump) continue;
    for (std::vector<uint64_t>& cases = switches[address]; cases.empty() && !named.empty();
         named.pop_back()) {
      const uint64_t next = *tables.upper_bound(named.back());
      cases = read_cases<int32_t>(code, listing, named.back(), next);
      if (cases.empty()) cases = read_cases<uint64_t>(code, listing, named.back(), next);
    }
  }
  return switches;
}

}  // namespace

FlowGraph::FlowGraph(const MachineCode& code, const std::set<uint64_t>& dead_ends, uint64_t begin,
                     uint64_t end) {
  using Kind = Instruction::Kind;
  Listing listing;
  for (uint64_t at = begin; at < end;)
    at = std::max(at + 1, listing.emplace_hint(listing.end(), at, code.at(at))->second.next);
  const auto switches = find_switches(code, listing);

  // Where each instruction that ends a block leads. Other functions, and cold parts of this one, are left
  // out.
  std::map<uint64_t, std::vector<uint64_t>> ways;
  std::set<uint64_t> starts = {begin};
  for (const auto& [address, instruction] : listing) {
    if (instruction.kind < Kind::call) continue;
    std::vector<uint64_t>& targets = ways[address];
    if (instruction.kind == Kind::computed_jump) targets = switches.at(address);
    if (instruction.kind == Kind::branch ||
        (instruction.kind == Kind::call && !dead_ends.contains(instruction.target)))
      targets.push_back(instruction.next);
    if (instruction.kind == Kind::branch || instruction.kind == Kind::jump)
      targets.push_back(instruction.target);
    std::erase_if(targets, [&](uint64_t target) { return !listing.contains(target); });
    starts.insert(targets.begin(), targets.end());
    starts.insert(instruction.next);
  }
  for (const auto& [address, instruction] : listing) {
    if (starts.contains(address)) blocks.push_back({address});
    blocks.back().last = address;
  }
  for (Block& block : blocks) {
    const Instruction& last = listing.at(block.last);
    if (last.kind >= Kind::call)
      for (const uint64_t target : ways.at(block.last)) block.next.push_back(block_of(target));
    else if (last.next < end)
      block.next.push_back(block_of(last.next));
    block.returns = block.next.empty() && last.kind >= Kind::jump && last.kind <= Kind::ret;
  }
}

uint32_t FlowGraph::block_of(uint64_t address) const {
  return std::ranges::upper_bound(blocks, address, {}, &Block::begin) - blocks.begin() - 1;
}

}  // namespace rankscope::symbols
