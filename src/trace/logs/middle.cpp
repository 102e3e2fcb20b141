#include "trace/logs/middle.hpp"

#include <fmt/core.h>

#include <numeric>

#include "base/sharing.hpp"
#include "base/text.hpp"
#include "trace/model/dropped_calls.hpp"

namespace rankscope {
namespace {

void note_cut_streams(Trace& trace, const logs::Job& job) {
  using enum format::Content;
  constexpr std::array<std::pair<format::Content, const char*>, 4> names{
      {{mesh, "the mesh"},
       {states, "states"},
       {faults, "allocations and single page faults"},
       {probes, "probes"}}};
  for (const auto& [content, name] : names) {
    Unseen unseen{"later_records"};
    for (const auto& [rank, process] : job.ranks)
      for (const auto& [id, stream] : process.log.streams)
        if (stream.content == content && stream.is_closed &&
            (unseen.ranks.empty() || unseen.ranks.back() != rank))
          unseen.ranks.push_back(rank);
    if (unseen.ranks.empty()) continue;
    unseen.detail = fmt::format("to stay within --max-size, only the first records of {} were kept", name);
    trace.warnings.push_back(unseen.detail);
    trace.unseen.push_back(std::move(unseen));
  }
}

SiteId site_of_total(const CodeNames& code, uint64_t key) {
  const uint64_t number = format::site_of_key(key);
  const format::SitePart part = format::part_of_key(key);
  if (part == format::SitePart::whole) return number < code.sites.size() ? code.sites[number] : SiteId();
  const auto region = code.regions.find(number);
  if (region == code.regions.end()) return {};
  return part == format::SitePart::fork ? region->second.fork : region->second.barrier;
}

}  // namespace

std::optional<Interval> find_middle(const logs::Job& job,
                                    const std::function<TickScale(const logs::Process&)>& scale_of) {
  Interval middle{INT64_MAX, INT64_MIN};
  for (const auto& [rank, process] : job.ranks) {
    if (!process.log.start_ended || !process.log.gap_ended) continue;
    const TickScale scale = scale_of(process);
    middle = {std::min(middle.begin, scale.time(*process.log.start_ended)),
              std::max(middle.end, scale.time(*process.log.gap_ended))};
  }
  return middle.begin < middle.end ? std::optional(middle) : std::nullopt;
}

void pause_in_middle(Rank& rank, Interval middle) {
  // It is known where a rank was in the end, even if that was long ago.
  middle.end = std::min(middle.end, rank.last_seen - 1);
  if (middle.end <= middle.begin) return;
  resources::add_timed_row(rank, resources::Middle{}, middle);
  std::vector<Interval> all(rank.pauses.begin(), rank.pauses.end());
  all.insert(std::ranges::upper_bound(all, middle.begin, {}, &Interval::begin), middle);
  rank.pauses = {};
  for (const Interval pause : all) {
    if (rank.pauses.empty() || rank.pauses.back().end < pause.begin)
      rank.pauses.push_back(pause);
    else
      rank.pauses.back().end = std::max(rank.pauses.back().end, pause.end);
  }
}

void add_whole_run_calls(Rank& rank, const logs::Process& process, const ProcessNames& names,
                         Interval middle) {
  // Keeps every sum in range, whatever the log holds.
  const auto add = [](int64_t& sum, int64_t more) {
    constexpr int64_t most = int64_t{1} << 60;
    sum = std::clamp(sum + std::clamp(more, -most, most), -most, most);
  };
  std::map<uint64_t, format::SiteTotal> sums;
  for (const auto& [number, table] : process.log.totals)
    for (const auto& [key, total] : table) {
      format::SiteTotal& sum = sums[key];
      add(sum.calls, total.calls);
      add(sum.ticks, total.ticks);
      add(sum.bytes, total.bytes);
    }
  for (const auto& [key, sum] : sums)
    if (const SiteId site = site_of_total(names.code, key); site.exists())
      resources::add_timed_row(
          rank,
          resources::WholeRunCalls{static_cast<uint64_t>(std::max<int64_t>(sum.calls, 0)),
                                   names.scale.duration(static_cast<double>(std::max<int64_t>(sum.ticks, 0))),
                                   std::max<int64_t>(sum.bytes, 0), site},
          middle);
}

void note_middle(Trace& trace, const logs::Job& job) {
  note_cut_streams(trace, job);
  if (std::ranges::none_of(job.ranks, [](const auto& rank) { return rank.second.log.gap_ended.has_value(); }))
    return;
  Interval middle{INT64_MAX, INT64_MIN};
  for (const Interval own : share_out(trace.ranks.size(), [&](size_t rank) {
         const resources::TimedRows<resources::Middle> rows(trace.ranks[rank]);
         return rows.empty() ? Interval{INT64_MAX, INT64_MIN} : rows.interval(0);
       }))
    middle = {std::min(middle.begin, own.begin), std::max(middle.end, own.end)};
  Unseen unseen{
      resources::unseen_middle, std::vector<int>(trace.ranks.size()),
      fmt::format(
          "to stay within --max-size, this covers only the run's first {} and its last {}; for the {} "
          "between, there are only totals, in profile's table whole_run",
          show_seconds(seconds(middle.begin)), show_seconds(seconds(trace.duration - middle.end)),
          show_seconds(seconds(middle.length())))};
  std::iota(unseen.ranks.begin(), unseen.ranks.end(), 0);
  trace.has_gaps = true;
  trace.warnings.push_back(unseen.detail);
  trace.unseen.push_back(std::move(unseen));
}

}  // namespace rankscope
