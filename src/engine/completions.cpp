#include "engine/completions.hpp"

#include "base/gallop.hpp"

namespace rankscope {
namespace {

[[gnu::flatten]] bool complete_in_order(const Ops& ops) {
  CallId last(0);
  for (const Op& op : ops.scan()) {
    if (op.done < last) return false;
    last = op.done;
  }
  return last.exists();
}

}  // namespace

Completions::Completions(const Rank& rank) : size_(rank.ops.size()) {
  if (complete_in_order(rank.ops)) return;
  listed_.reserve(rank.ops.size());
  for (const Op& op : rank.ops.scan())
    if (op.done.exists()) listed_.push_back(op.id);
  size_ = listed_.size();
  const auto call_of = [&](OpId id) -> uint32_t { return rank.ops[id].done; };
  if (!std::ranges::is_sorted(listed_, {}, call_of)) std::ranges::stable_sort(listed_, {}, call_of);
}

uint32_t Completions::before(const Rank& rank, CallId call) const {
  return gallop(size_, 0, [&](size_t place) { return rank.ops[(*this)[place]].done >= call; });
}

}  // namespace rankscope
