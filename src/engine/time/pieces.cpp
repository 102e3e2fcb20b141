#include "engine/time/pieces.hpp"

#include <cmath>

namespace rankscope {

uint32_t ActivityNumbers::of(const Activity& activity) {
  const uint32_t number =
      numbers_.try_emplace({activity.kind, activity.site, activity.next, activity.line}, all_.size())
          .first->second;
  if (number == all_.size()) all_.push_back(activity);
  return number;
}

Overlay::Overlay(std::vector<Stall> stalls, ActivityNumbers& numbers)
    : stalls_(std::move(stalls)), numbers_(&numbers) {
  take_next_stalls();
}

[[gnu::flatten]] std::span<const TimelinePiece> Overlay::apply(std::span<const TimelinePiece> pieces) {
  if (pieces.empty()) return pieces;
  const Time known = pieces.back().end;
  if (held_.empty() && known <= stalled_.begin) {
    now_ = known;
    return pieces;
  }
  held_.insert(held_.end(), pieces.begin(), pieces.end());
  settled_.clear();
  for (;; take_next_stalls()) {
    copy_until(std::min(known, stalled_.begin));
    if (busy_.empty() || known < stalled_.end) break;
    share_stalled();
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(std::exchange(next_, 0)));
  return settled_;
}

[[gnu::noinline]] void Overlay::take_next_stalls() {
  busy_.clear();
  stalled_ = taken_ < stalls_.size() ? stalls_[taken_].interval : Interval{INT64_MAX, INT64_MAX};
  for (; taken_ < stalls_.size() && (busy_.empty() || stalls_[taken_].interval.begin < stalled_.end);
       ++taken_) {
    const Stall& stall = stalls_[taken_];
    stalled_.end = std::max(stalled_.end, stall.interval.end);
    busy_[numbers_->of(stall.activity)] += stall.busy;
  }
}

void Overlay::advance(Time until, uint32_t activity) {
  if (until > now_) settled_.push_back({now_ = until, activity});
}

void Overlay::copy_until(Time until) {
  for (Time end = now_; end < until;) {
    const TimelinePiece piece = held_[next_];
    end = std::min(until, piece.end);
    advance(end, piece.activity);
    if (piece.end <= until) ++next_;
  }
}

void Overlay::share_stalled() {
  const Time until = stalled_.end;
  const auto is_own = [&](TimelinePiece piece) { return numbers_->all()[piece.activity].is_own_code(); };
  Time available = 0;
  size_t index = next_;
  for (Time at = now_; at < until; at = held_[index++].end)
    if (is_own(held_[index])) available += std::min(until, held_[index].end) - at;
  Time wanted = 0;
  for (const auto& [activity, time] : busy_) wanted += time;
  const auto whole = static_cast<double>(std::max({available, wanted, Time{1}}));
  while (now_ < until) {
    const TimelinePiece piece = held_[next_];
    const Time end = std::min(until, piece.end);
    const auto length = static_cast<double>(end - now_);
    if (is_own(piece))
      for (const auto& [activity, time] : busy_)
        advance(std::min<Time>(end, now_ + std::llround(length * static_cast<double>(time) / whole)),
                activity);
    advance(end, piece.activity);
    if (end == piece.end) ++next_;
  }
}

}  // namespace rankscope
