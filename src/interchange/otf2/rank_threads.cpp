// RankReader: OpenMP and pthreads. Other tools' regions keep their names. The stretches within them in which
// a thread waits become calls of the runtime, as in our own recordings.
#include "interchange/otf2/rank_reader.hpp"

namespace rankscope::otf2 {

CallId RankReader::enter_runtime(ThreadFunction function, Time time) {
  const LocationId place = stack_.empty() ? LocationId(0) : stack_.back().about->own_place;
  return builder_.enter(time, site_for(Layout::region_of(function), place, place).site);
}

void RankReader::mark(ThreadFunction function) {
  end_wait();
  enter_runtime(function, now_);
  builder_.leave(now_);
}

/// A barrier's wait goes on after each task that the thread runs in it. That for a lock ends for good.
void RankReader::begin_wait(bool resumes) {
  const auto function = stack_.empty() ? std::nullopt : stack_.back().about->waits_in;
  if (!function || (resumes && function == ThreadFunction::critical)) return;
  last_wait_ = enter_runtime(*function, now_);
  is_waiting_ = true;
}

void RankReader::end_wait() {
  if (std::exchange(is_waiting_, false)) builder_.leave(now_);
}

/// A worker has nothing to do before its outermost regions.
void RankReader::begin_share() {
  if (!stack_.empty() || rank_.threads.size() == 1 || rank_.threads.back().is_device) return;
  const CallId idle = enter_runtime(ThreadFunction::idle, idle_since_);
  builder_.leave(now_);
  wakings_.push_back({teams_.empty() ? 0 : teams_.back(), idle});
  workers_.insert(thread_number());
}

void RankReader::end_life() {
  end_wait();
  if (!stack_.empty() || rank_.threads.size() == 1 || !workers_.contains(thread_number())) return;
  const CallSpan main = rank_.main_calls();
  const auto last = std::ranges::find(main.rbegin(), main.rend(), 0, &Call::depth);
  enter_runtime(ThreadFunction::idle, idle_since_);
  builder_.leave(now_ = std::max(now_, last != main.rend() ? last->leave : 0));
}

void RankReader::fork(OTF2_Paradigm /*model*/, uint32_t /*threads*/) {
  if (!in_thread_) return;
  mark(ThreadFunction::fork);
  forked_at_ = now_;
}

void RankReader::begin_team(OTF2_CommRef team) {
  teams_.push_back(team);
  if (forked_at_) forks_[{team, *std::exchange(forked_at_, std::nullopt)}] = thread_number();
}

void RankReader::end_team(OTF2_CommRef /*team*/) {
  if (!teams_.empty()) teams_.pop_back();
}

void RankReader::acquire(OTF2_Paradigm model, uint32_t lock, uint32_t order) {
  if (!stack_.empty()) acquisitions_.emplace_back(LockTurn(model, lock, order - 1), builder_.current());
  end_wait();
}

void RankReader::release(OTF2_Paradigm model, uint32_t lock, uint32_t order) {
  if (!in_thread_) return;
  mark(model == OTF2_PARADIGM_PTHREAD ? ThreadFunction::mutex_unlock : ThreadFunction::end_critical);
  releases_[{model, lock, order}] = {.thread = thread_number(), .time = now_};
}

void RankReader::thread_begin(OTF2_CommRef /*contingent*/, uint64_t /*number*/) {
  if (in_thread_ && !layout_.is_eztrace) begin_share();
}

void RankReader::thread_end(OTF2_CommRef contingent, uint64_t number) {
  if (!in_thread_ || rank_.threads.size() == 1) return;
  rank_.threads.back().ended = true;
  idle_since_ = now_;
  releases_[{OTF2_PARADIGM_UNKNOWN, contingent, number}] = {.thread = thread_number(), .time = now_};
}

void RankReader::await_thread(OTF2_CommRef contingent, uint64_t number) {
  if (!stack_.empty())
    acquisitions_.emplace_back(LockTurn(OTF2_PARADIGM_UNKNOWN, contingent, number), builder_.current());
}

void RankReader::settle_threads() {
  ThreadLinks& links = outcome_.links;
  for (const auto& [turn, call] : acquisitions_)
    if (const auto found = releases_.find(turn);
        found != releases_.end() && found->second.time > rank_.calls[call].enter)
      links.handovers.push_back({call, found->second.thread, found->second.time});
  for (const auto& [team, idle] : wakings_) {
    const auto after = forks_.upper_bound({team, rank_.calls[idle].leave});
    if (after == forks_.begin()) continue;
    const auto& [fork, master] = *std::prev(after);
    if (fork.first == team) links.handovers.push_back({idle, master, fork.second});
  }
  // Our own archives may name threads that do not exist.
  links.handovers.resize(std::ranges::remove_if(links.handovers,
                                                [&](const ThreadLinks::Handover& one) {
                                                  return one.thread >= rank_.threads.size();
                                                })
                             .begin() -
                         links.handovers.begin());
  outcome_.works.resize(rank_.threads.size());
  for (const uint32_t thread : workers_) outcome_.works[thread] = true;
}

}  // namespace rankscope::otf2
