#include "features/waits/waits.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/common/share_ranks.hpp"
#include "features/efficiency/efficiency.hpp"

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
      if (time == 0) continue;
      WaitSum& sum = sum_for(wait.kind, rank_.calls[wait.call].site);
      sum.time += time;
      ++sum.count;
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
  WaitSum& sum_for(WaitKind kind, SiteId site) {
    uint32_t& place = recent_[key_of(kind, site) % recent_.size()];
    if (place >= sums_.size() || sums_[place].site != site || sums_[place].kind != kind) [[unlikely]] {
      place = places_.try_emplace(key_of(kind, site), sums_.size()).first->second;
      if (place == sums_.size()) sums_.push_back({kind, site});
    }
    return sums_[place];
  }

  const Selection& selection_;
  int number_;
  const Rank& rank_;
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

Table ranks_table(const Trace& trace, const std::vector<WaitSum>& sums) {
  Table table{"waits",
              "Waiting by rank and site",
              {{"kind"},
               {"rank", Unit::number},
               {"site", Unit::site, 1},
               {"seconds", Unit::seconds},
               {"function", Unit::function, 2},
               caller_field,
               {"count", Unit::count, 4},
               {"waits_for", Unit::plain, 3},
               {"called_from", Unit::site, 1}}};
  for (const WaitSum& sum : sums) {
    const Location& location = trace.location_of(sum.site);
    table.rows.push_back({name_of(sum.kind), sum.waiters.front().first, site_cell(location),
                          seconds(sum.time), trace.function_of(sum.site).name, caller_cell(location),
                          sum.count, main_ranks(sum.causes), called_from_cell(trace, sum.site)});
  }
  return table;
}

Cell share_cell(Time part, Time total) { return total > 0 ? Cell(seconds(part) / seconds(total)) : Cell(); }

Table kinds_table(const std::vector<WaitSum>& sums, Time total) {
  std::array<WaitSum, wait_kind_count> kinds;
  for (const WaitSum& sum : sums) {
    WaitSum& kind = kinds[static_cast<size_t>(sum.kind)];
    kind = {sum.kind, {}, kind.time + sum.time, kind.count + sum.count};
  }
  std::ranges::stable_sort(kinds, std::greater(), &WaitSum::time);
  Table table{"kinds",
              "By kind, as a share of all rank time",
              {{"kind"}, {"seconds", Unit::seconds}, {"share", Unit::share}, {"count", Unit::count}}};
  table.when_empty = "";
  for (const WaitSum& kind : kinds)
    if (kind.count > 0)
      table.rows.push_back(
          {name_of(kind.kind), seconds(kind.time), share_cell(kind.time, total), kind.count});
  return table;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto by_rank = sum_waits_by_rank(run.trace, run.selection);
  const auto by_site = merge_ranks(run.trace, by_rank);
  const Time total = rank_time(run.trace, run.selection);
  Report report{.tables = {ranks_table(run.trace, by_rank), kinds_table(by_site, total),
                           sites_table(run.trace, by_site, total)}};
  report.tables.back().in_text = false;
  for (const WaitSum& sum : by_site)
    if (is_significant(sum.time, total)) report.findings.push_back(describe_wait(run, sum, total));
  return report;
}

}  // namespace

std::vector<WaitSum> sum_waits_by_rank(const Trace& trace, const Selection& selection,
                                       std::span<const Column<Wait>> known) {
  std::vector<WaitSum> all;
  const auto on_rank = [&](int number, const Rank& rank) {
    RankSums sums(selection, number, rank);
    if (known.empty())
      for_each_batch_of_waits(trace, rank, [&](std::span<const Wait> batch) { sums.add(batch); });
    else
      sums.add(known[number]);
    return sums.take();
  };
  for (auto& sums : share_ranks(trace, selection, on_rank)) std::ranges::move(sums, std::back_inserter(all));
  sort_largest_first(trace, all);
  return all;
}

std::vector<WaitSum> merge_ranks(const Trace& trace, const std::vector<WaitSum>& by_rank) {
  struct Merged {
    WaitSum sum;
    std::map<int, Time> causes;
  };
  std::map<uint64_t, Merged> by_site;
  for (const WaitSum& part : by_rank) {
    auto& [sum, causes] =
        by_site.try_emplace(key_of(part.kind, part.site), WaitSum{part.kind, part.site}).first->second;
    sum.time += part.time;
    sum.count += part.count;
    sum.waiters.push_back(part.waiters.front());
    for (const auto& [rank, time] : part.causes) causes[rank] += time;
    if (part.worst.length() > sum.worst.length()) sum.worst = part.worst;
  }
  std::vector<WaitSum> all;
  for (auto& [key, merged] : by_site) {
    std::ranges::sort(merged.sum.waiters);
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

Table sites_table(const Trace& trace, std::span<const WaitSum> sums, Time total) {
  Table table{"sites",
              "Costliest waits",
              {{"kind"},
               {"seconds", Unit::seconds},
               {"share", Unit::share, 3},
               {"ranks"},
               {"function", Unit::function, 2},
               caller_field,
               {"site", Unit::site, 1},
               {"waits_for", Unit::plain, 4},
               {"called_from", Unit::site, 1}}};
  table.when_empty = "";
  for (const WaitSum& sum : sums) {
    const Location& location = trace.location_of(sum.site);
    table.rows.push_back({name_of(sum.kind), seconds(sum.time), share_cell(sum.time, total),
                          main_ranks(sum.waiters), trace.function_of(sum.site).name, caller_cell(location),
                          site_cell(location), main_ranks(sum.causes), called_from_cell(trace, sum.site)});
  }
  return table;
}

Finding describe_wait(const Run& run, const WaitSum& sum, Time total) {
  const std::vector<int> causes = main_ranks(sum.causes);
  Finding finding{.kind = name_of(sum.kind),
                  .title = title_of(sum.kind),
                  .seconds = seconds(sum.time),
                  .share = seconds(sum.time) / seconds(total),
                  .ranks = main_ranks(sum.waiters),
                  .start_s = seconds(sum.worst.begin),
                  .end_s = seconds(sum.worst.end)};
  set_place(finding, run.trace.location_of(sum.site));
  finding.message =
      fmt::format("{} {} in {} for {}.", capitalised(show_ranks(finding.ranks)),
                  finding.ranks.size() == 1 ? "waits" : "wait", describe_site(run.trace, sum.site),
                  causes == finding.ranks && causes.size() > 1 ? "each other in turn" : show_ranks(causes));
  finding.next = run.command_line("causes");
  return finding;
}

Command waits_command() {
  return {"waits", "Time lost waiting for other ranks, by kind, rank and site", analyse};
}

}  // namespace rankscope
