#include "trace/symbols/statement_flow.hpp"

#include "base/error.hpp"
#include "trace/symbols/machine_code.hpp"

namespace rankscope::symbols {
namespace {

using Addresses = std::set<uint64_t>;
using Flow = Instruction::Kind;
using Growth = std::optional<int64_t>;

bool lies_in(const std::vector<format::CodeRange>& ranges, uint64_t address) {
  return std::ranges::any_of(ranges,
                             [&](auto range) { return address >= range.begin && address < range.end; });
}

/// The instructions that run between an entry and an exit.
struct StatementBody {
  Addresses inside;
  std::map<uint64_t, format::StatementExit> exits;

  void add_exit(uint64_t address, Growth growth, bool is_tail_call) {
    format::StatementExit& exit = exits[address];
    const uint64_t bytes = growth ? std::max<int64_t>(*growth, 0) : format::StatementExit::any_growth;
    exit = {address, std::max(exit.stack_growth, bytes), exit.is_tail_call || is_tail_call};
  }
};

[[noreturn]] void refuse_loop() {
  throw Error(
      "this code begins with a loop, and the optimiser left no instruction that runs just once before it; "
      "begin a range of lines earlier, or use a macro");
}

class StatementFlow {
 public:
  explicit StatementFlow(const format::ProbeSpec& probe)
      : code_(probe.module_path),
        ranges_(probe.ranges),
        starts_(probe.entries.begin(), probe.entries.end()) {}

  /// The starts that no other leads to from within, and those that control reaches from outside.
  Addresses entries() const {
    Addresses kept;
    Addresses covered;
    for (const uint64_t start : starts_) {
      if (covered.contains(start)) continue;
      Addresses inside = body({start}).inside;
      std::erase_if(kept, [&](uint64_t earlier) { return inside.contains(earlier); });
      kept.insert(start);
      covered.merge(inside);
    }
    while (const auto further = side_entry(kept)) kept.insert(*further);
    return kept;
  }

  /// Code that begins with a loop may have no instruction of its own before it, and would be entered anew in
  /// each round. The instructions that lead into the loop then stand in for its entries.
  Addresses before_own_loops(const Addresses& entries, const std::vector<format::CodeRange>& own) const {
    const Addresses inside = body(entries).inside;
    Addresses reached_from_within;
    bool loops = false;
    for (const uint64_t address : inside)
      for (const uint64_t next : successors(code_.at(address))) {
        if (!entries.contains(next) || !lies_in(own, address)) continue;
        reached_from_within.insert(next);
        loops = loops || next <= address;
      }
    if (!loops) return entries;
    Addresses moved;
    for (const uint64_t entry : entries)
      moved.merge(reached_from_within.contains(entry) ? ways_into(entry, inside) : Addresses{entry});
    if (moved.empty()) refuse_loop();
    return moved;
  }

  StatementBody body(const Addresses& entries) const {
    StatementBody body{.inside = entries, .exits = {}};
    std::vector<std::pair<uint64_t, Growth>> waiting;
    waiting.reserve(entries.size());
    for (const uint64_t entry : entries) waiting.emplace_back(entry, 0);
    while (!waiting.empty()) {
      const auto [address, before] = waiting.back();
      waiting.pop_back();
      const Instruction step = code_.at(address);
      const Growth growth = before && step.stack_growth ? Growth(*before + *step.stack_growth) : std::nullopt;
      // An exit at an entry would only be noticed on the next pass, so there the return ends the hit.
      if (step.kind == Flow::ret || step.kind == Flow::computed_jump || step.kind == Flow::jump_to_import)
        body.add_exit(address, before,
                      entries.contains(address) || step.kind == Flow::jump_to_import ||
                          (step.kind == Flow::computed_jump && before.value_or(0) < 0));
      if (is_tail_call(step)) body.add_exit(step.kind == Flow::jump ? address : step.target, before, true);
      for (const uint64_t next : successors(step))
        if (!continues_at(next, entries))
          body.add_exit(next, growth, false);
        else if (body.inside.insert(next).second)
          waiting.emplace_back(next, growth);
    }
    return body;
  }

 private:
  bool is_tail_call(const Instruction& step) const {
    return (step.kind == Flow::jump || step.kind == Flow::branch) && code_.begins_function(step.target);
  }

  /// Within the function. A call with only padding before the next function does not return.
  std::vector<uint64_t> successors(const Instruction& step) const {
    std::vector<uint64_t> all;
    if ((step.kind == Flow::jump || step.kind == Flow::branch) && !is_tail_call(step))
      all.push_back(step.target);
    if (step.kind > Flow::branch) return all;
    uint64_t following = step.next;
    while (!code_.begins_function(following) && code_.at(following).kind == Flow::padding)
      following = code_.at(following).next;
    if (!code_.begins_function(following)) all.push_back(step.next);
    return all;
  }

  /// Compilers weave a few instructions of neighbouring lines into a statement. Such a gap has no call or
  /// branch.
  bool continues_at(uint64_t address, const Addresses& entries) const {
    constexpr int longest_gap = 12;
    for (int length = 0; length <= longest_gap && !entries.contains(address); ++length) {
      if (lies_in(ranges_, address)) return true;
      const Instruction step = code_.at(address);
      if (step.kind > Flow::padding && (step.kind != Flow::jump || is_tail_call(step))) return false;
      address = step.kind == Flow::jump ? step.target : step.next;
    }
    return false;
  }

  /// The instructions of its function, other than those `inside`, that lead straight to `entry`.
  Addresses ways_into(uint64_t entry, const Addresses& inside) const {
    Addresses ways;
    bool is_reached = true;  // padding after a jump is not
    uint64_t address = code_.function_of(entry);
    do {
      const Instruction step = code_.at(address);
      is_reached = is_reached || step.kind != Flow::padding;
      if (is_reached && !inside.contains(address) && std::ranges::count(successors(step), entry) > 0) {
        if (step.kind == Flow::call || step.kind == Flow::branch) refuse_loop();
        ways.insert(address);
      }
      is_reached = is_reached && step.kind <= Flow::branch;
      if (step.next <= address) break;
      address = step.next;
    } while (!code_.begins_function(address));
    return ways;
  }

  /// A start that control can reach without passing one of `entries`.
  std::optional<uint64_t> side_entry(const Addresses& entries) const {
    Addresses waiting;
    const StatementBody known = body(entries);
    for (const auto& [address, exit] : known.exits)
      if (!known.inside.contains(address) && !exit.is_tail_call) waiting.insert(address);
    for (const uint64_t entry : entries) waiting.insert(code_.function_of(entry));
    Addresses visited = entries;
    while (!waiting.empty()) {
      const uint64_t address = waiting.extract(waiting.begin()).value();
      if (!visited.insert(address).second) continue;
      if (starts_.contains(address)) return address;
      for (const uint64_t next : successors(code_.at(address))) waiting.insert(next);
    }
    return std::nullopt;
  }

  MachineCode code_;
  std::vector<format::CodeRange> ranges_;
  Addresses starts_;
};

}  // namespace

void follow_statement(format::ProbeSpec& probe, const std::vector<format::CodeRange>& own) {
  const StatementFlow flow(probe);
  const Addresses entries = flow.before_own_loops(flow.entries(), own);
  probe.entries.assign(entries.begin(), entries.end());
  probe.exits.clear();
  for (const auto& [address, exit] : flow.body(entries).exits) probe.exits.push_back(exit);
}

}  // namespace rankscope::symbols
