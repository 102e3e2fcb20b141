#include "engine/waits/wait_sums.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

void add_time(TimeByRank& times, int rank, Time time) {
  auto place = std::ranges::lower_bound(times, rank, {}, &TimeByRank::value_type::first);
  if (place == times.end() || place->first != rank) place = times.insert(place, {rank, 0});
  place->second += time;
}

uint64_t key_of(WaitKind kind, SiteId site) {
  return uint64_t{site} * wait_kind_count + static_cast<size_t>(kind);
}

class RankSums {
 public:
  RankSums(const Selection& selection, int number, const Rank& rank)
      : selection_(selection), number_(number), rank_(rank) {}

  [[gnu::flatten]] void add(std::span<const Wait> waits) {
    for (const Wait& wait : waits) {
      const Time time = time_lost(rank_, number_, wait, selection_);
      if (time == 0 || wait.kind == WaitKind::wait_for_work) continue;
      if (wait.call >= end_of_thread_) [[unlikely]]
        begin_thread(rank_.thread_of(wait.call));
      WaitSum& sum = sum_for(wait.kind, rank_.calls[wait.call].site);
      sum.time += time;
      sum.count += wait.kind >= WaitKind::lock_contention && rank_.calls[wait.call].is(Call::summed)
                       ? rank_.count_of(rank_.calls[wait.call])
                       : 1;
      add_time(sum.causes, wait.cause.rank, time);
      if (const Interval shown = wait.interval.within(selection_.window());
          shown.length() > sum.worst.length())
        sum.worst = shown;
    }
  }

  std::vector<WaitSum> take() {
    for (WaitSum& sum : sums_) sum.waiters = {{number_, sum.time}};
    return std::move(sums_);
  }

 private:
  void begin_thread(int thread) {
    thread_ = thread;
    end_of_thread_ = rank_.threads[thread].end_call;
    places_.clear();
    recent_.fill(UINT32_MAX);
  }

  WaitSum& sum_for(WaitKind kind, SiteId site) {
    uint32_t& place = recent_[key_of(kind, site) % recent_.size()];
    if (place >= sums_.size() || sums_[place].site != site || sums_[place].kind != kind) [[unlikely]] {
      place = places_.try_emplace(key_of(kind, site), sums_.size()).first->second;
      if (place == sums_.size()) sums_.push_back({.kind = kind, .site = site, .thread = thread_});
    }
    return sums_[place];
  }

  const Selection& selection_;
  int number_;
  const Rank& rank_;
  int thread_ = 0;
  CallId end_of_thread_{0};
  std::vector<WaitSum> sums_;
  std::unordered_map<uint64_t, uint32_t> places_;
  std::array<uint32_t, 256> recent_{};
};

void sort_largest_first(const Trace& trace, std::vector<WaitSum>& sums) {
  std::ranges::stable_sort(sums, [&](const WaitSum& a, const WaitSum& b) {
    if (a.time != b.time) return a.time > b.time;
    return a.site != b.site ? site_before(trace, a.site, b.site) : a.kind < b.kind;
  });
}

}  // namespace

std::vector<WaitSum> sum_waits_by_thread(const Engine& engine, const Selection& selection, WaitsAre mode) {
  const Trace& trace = engine.trace;
  const auto& waits = engine.get<Waits>();
  std::vector<WaitSum> all;
  const auto on_rank = [&](int number, const Rank& rank) {
    RankSums sums(selection, number, rank);
    if (mode == WaitsAre::kept)
      sums.add(waits.of(number));
    else
      waits.stream(number, [&](std::span<const Wait> batch) { sums.add(batch); });
    return sums.take();
  };
  for (auto& sums : share_ranks(trace, selection, on_rank)) std::ranges::move(sums, std::back_inserter(all));
  sort_largest_first(trace, all);
  return all;
}

std::vector<WaitSum> merge_ranks(const Trace& trace, const std::vector<WaitSum>& by_rank) {
  struct Merged {
    WaitSum sum;
    std::map<int, Time> waiters, causes;
  };
  std::map<uint64_t, Merged> by_site;
  const std::vector<SiteId> shown = sites_as_shown(trace);
  for (const WaitSum& part : by_rank) {
    // A thread that does no share of the work loses nothing by waiting for the others.
    if (is_between_threads(trace, part.site) &&
        !trace.ranks[part.waiters.front().first].is_working(part.thread))
      continue;
    auto& [sum, waiters, causes] =
        by_site.try_emplace(key_of(part.kind, shown[part.site]), WaitSum{part.kind, shown[part.site]})
            .first->second;
    sum.time += part.time;
    sum.count += part.count;
    waiters[part.waiters.front().first] += part.time;
    for (const auto& [rank, time] : part.causes) causes[rank] += time;
    if (part.worst.length() > sum.worst.length()) sum.worst = part.worst;
  }
  std::vector<WaitSum> all;
  for (auto& [key, merged] : by_site) {
    merged.sum.waiters.assign(merged.waiters.begin(), merged.waiters.end());
    merged.sum.causes.assign(merged.causes.begin(), merged.causes.end());
    all.push_back(std::move(merged.sum));
  }
  sort_largest_first(trace, all);
  return all;
}

std::vector<int> main_ranks(TimeByRank times) {
  std::ranges::stable_sort(times, std::greater(), &TimeByRank::value_type::second);
  Time left = 0;
  for (const auto& [rank, time] : times) left += time;
  const Time negligible = left / 10;
  Time smallest_needed = 0;
  std::vector<int> ranks;
  for (const auto& [rank, time] : times) {
    if (left > negligible) smallest_needed = time;
    if (2 * time < smallest_needed) break;
    ranks.push_back(rank);
    left -= time;
  }
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace rankscope
