#include "features/io/findings.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/describe.hpp"
#include "features/io/advice.hpp"
#include "features/io/tally.hpp"

namespace rankscope::io {
namespace {

using SiteEntry = std::pair<SiteKey, SiteUse>;

std::string mean_size(int64_t bytes, int64_t calls) {
  const int64_t each = bytes / std::max<int64_t>(1, calls);
  return show_bytes(static_cast<double>(each));
}

uint32_t main_file(const SiteUse& use) {
  return std::ranges::max_element(use.files, {}, [](const auto& file) { return file.second; })->first;
}

/// Only the time on `file` counts, if one is given.
SiteEntry costliest_site(const Scope& scope, const std::map<SiteKey, SiteUse>& sites,
                         std::optional<uint32_t> file = {}) {
  return *std::ranges::max_element(sites, {}, [&](const auto& site) -> Time {
    if (!scope.counts(site.first.is_child)) return -1;
    if (!file) return site.second.sum.time();
    const auto on_file =
        std::ranges::equal_range(site.second.files, *file, {}, &std::pair<uint32_t, Time>::first);
    return on_file.empty() || site.second.sum.bytes() == 0 ? -1 : on_file.front().second;
  });
}

/// How long each rank was kept waiting by `late` ranks that lost `lost` each, be it through other ranks: the
/// most that can pass along any one chain of waits.
std::vector<Time> delays_from(const Run& run, const std::vector<int>& late, Time lost) {
  std::vector<std::map<int, Time>> waiters(run.trace.ranks.size());
  for (const WaitSum& sum : sum_waits_by_thread(run.engine, run.selection, WaitsAre::kept))
    for (const auto& [cause, time] : sum.causes) waiters[cause][sum.waiters.front().first] += time;
  // Those who finish first wait in MPI_Finalize.
  const Interval span = measured_span(run.trace);
  const auto end_of = [&](int rank) { return active_span(run.trace, run.trace.ranks[rank], span).end; };
  const int last = std::ranges::max(late, {}, end_of);
  for (const int rank : run.selection.ranks())
    waiters[last][rank] += run.selection.overlap(rank, {end_of(rank), end_of(last)});

  std::vector<Time> delays(waiters.size());
  std::priority_queue<std::pair<Time, int>> reached;
  for (const int rank : late) reached.emplace(lost, rank);
  while (!reached.empty()) {
    const auto [delay, rank] = reached.top();
    reached.pop();
    if (delay <= delays[rank]) continue;
    delays[rank] = delay;
    for (const auto& [waiter, time] : waiters[rank]) reached.emplace(std::min(delay, time), waiter);
  }
  for (const int rank : late) delays[rank] = 0;
  return delays;
}

/// What the ranks that jump about in one file do there.
struct JumpingUse {
  Sum sum;
  Steps steps;
  std::vector<int> ranks;
  std::vector<Interval> extents;
  bool is_scattered = false;

  bool interleaves() const {
    auto sorted = extents;
    std::ranges::sort(sorted, {}, &Interval::begin);
    const auto overlap = [](Interval a, Interval b) { return b.begin < a.end; };
    return ranks.size() > 1 && (is_scattered || std::ranges::adjacent_find(sorted, overlap) != sorted.end());
  }
};

class IoFaultFinder {
 public:
  IoFaultFinder(const Run& run, const Scope& scope)
      : run_(run), scope_(scope), total_(rank_time(run.trace, run.selection)) {}

  bool matters(Time cost) const { return is_significant(cost, total_); }
  void find_small_requests(const Tallies& tallies);
  void find_uneven_ranks(const Tallies& tallies);
  void find_interleaving(const Tallies& tallies);
  void find_plain_cost(const Tallies& tallies);

  std::vector<Finding> findings;

 private:
  std::string describe(const SiteEntry& site) const;
  std::string calls_of(uint32_t file, const std::string& table) const {
    return run_.command_line("io",
                             fmt::format("--file {} --table {}", shell_word(run_.trace.files[file]), table));
  }
  void add(Finding finding, Time cost, const SiteKey& site);

  const Run& run_;
  const Scope& scope_;
  Time total_;
};

/// "write from dump (out.c:12) on out.dat".
std::string IoFaultFinder::describe(const SiteEntry& site) const {
  const std::string place = describe_location(run_.trace.locations[site.first.location]);
  const auto files = std::ssize(site.second.files);
  return fmt::format(
      "{}{} on {}", describe_call(run_.trace, SiteId(site.first.site)), place.empty() ? "" : " from " + place,
      files == 1 ? short_site(run_.trace.files[main_file(site.second)]) : show_count(files, "file"));
}

void IoFaultFinder::add(Finding finding, Time cost, const SiteKey& site) {
  finding.seconds = seconds(cost);
  finding.share = seconds(cost) / seconds(total_);
  set_place(finding, run_.trace.locations[site.location]);
  findings.push_back(std::move(finding));
}

void IoFaultFinder::find_small_requests(const Tallies& tallies) {
  constexpr int64_t many = 100;
  for (const auto& [key, use] : merge_sites(tallies)) {
    if (!scope_.counts(key.is_child) || use.small.calls < many * std::ssize(use.ranks) ||
        !matters(use.small.time))
      continue;
    add({.kind = "small_requests",
         .title = "Small I/O requests",
         .message =
             fmt::format("{} {} {} of {} on average in {}. {}", capitalised(show_ranks(use.ranks)),
                         use.ranks.size() == 1 ? "makes" : "make", show_count(use.small.calls, "request"),
                         mean_size(use.small.bytes, use.small.calls), describe({key, use}),
                         advise_larger_requests(run_.trace, SiteId(key.site), key.layer)),
         .ranks = use.ranks,
         .next = calls_of(main_file(use), "sizes")},
        use.small.time, key);
  }
}

void IoFaultFinder::find_uneven_ranks(const Tallies& tallies) {
  if (tallies.size() < 2) return;
  std::vector<const RankTally*> sorted;
  sorted.reserve(tallies.size());
  for (const RankTally& rank : tallies) sorted.push_back(&rank);
  std::ranges::stable_sort(sorted, {}, [](const RankTally* rank) { return rank->total.time(); });
  const Sum& usual = sorted[(sorted.size() - 1) / 2]->total;
  const Sum& worst = sorted.back()->total;
  const Time lost = worst.time() - usual.time();
  if (lost < usual.time() || !matters(lost * (std::ssize(tallies) - 1))) return;

  const bool reads = worst.read.time > worst.write.time;
  const auto moved = [&](const Sum& sum) {
    return static_cast<double>(reads ? sum.read.bytes : sum.write.bytes);
  };
  const double all = moved(total_of(tallies));
  const bool is_alone = all > 0 && moved(worst) >= 0.9 * all;
  std::vector<int> late;
  for (const RankTally& rank : tallies)
    if (is_alone ? &rank == sorted.back() : 4 * (rank.total.time() - usual.time()) >= 3 * lost)
      late.push_back(rank.rank);
  Time waited = 0;
  for (const Time delay : delays_from(run_, late, lost)) waited += delay;
  if (!matters(waited)) return;

  const SiteEntry site = costliest_site(scope_, merge_sites(tallies, late));
  const auto amount = [](const Sum& sum) {
    return fmt::format("{} for {}", show_seconds(seconds(sum.time())),
                       show_bytes(static_cast<double>(sum.bytes())));
  };
  Finding finding{
      .kind = is_alone ? "one_rank_io" : "io_straggler",
      .title = is_alone ? "One rank does the I/O" : "I/O straggler",
      .ranks = late,
      .next = run_.command_line("io", fmt::format("--ranks {} --table sites", show_ranges(late)))};
  if (is_alone)
    finding.message = fmt::format(
        "Rank {} does {} of the {} and takes {}, above all in {}, while the others wait. "
        "Let each rank move its own part, or overlap the I/O with their work.",
        late.front(), show_share(moved(worst) / all), reads ? "reading" : "writing", amount(worst),
        describe(site));
  else
    finding.message =
        fmt::format("{} {} {}, above all in {}, where the median rank takes {}. The others wait. {}",
                    capitalised(show_ranks(late)), late.size() == 1 ? "takes" : "take up to", amount(worst),
                    describe(site), amount(usual),
                    2 * worst.bytes() > 3 * usual.bytes()
                        ? "Share the data out more evenly."
                        : "The amounts are alike, so look at the calls and the storage.");
  add(std::move(finding), waited, site.first);
}

void IoFaultFinder::find_interleaving(const Tallies& tallies) {
  constexpr int64_t large_request = 1 << 20;
  std::map<uint32_t, JumpingUse> files;
  for (const RankTally& rank : tallies)
    for (const auto& [key, use] : rank.files) {
      if (!scope_.counts(key.is_child) || !use.steps.jumps()) continue;
      JumpingUse& file = files[key.file];
      if (!file.ranks.empty() && file.ranks.back() == rank.rank) continue;
      file.sum.add(use.sum);
      file.steps.add(use.steps);
      file.ranks.push_back(rank.rank);
      file.extents.push_back({use.lowest, use.highest});
      file.is_scattered |= use.is_scattered;
    }
  for (const auto& [file, use] : files) {
    const Time cost = use.sum.read.time + use.sum.write.time;
    const int64_t calls = use.sum.read.calls + use.sum.write.calls;
    if (!matters(cost) || !use.interleaves() ||
        (!use.is_scattered && use.sum.bytes() >= calls * large_request))
      continue;
    SiteEntry site = costliest_site(scope_, merge_sites(tallies), file);
    site.second.files = {{file, cost}};
    add({.kind = "could_be_collective",
         .title = "Independent I/O that could be collective",
         .message = fmt::format(
             "{} make {} of {} on average, {} and between each other's, above all in {}. {}",
             capitalised(show_ranks(use.ranks)), show_count(calls, "independent request"),
             mean_size(use.sum.bytes(), calls), use.steps.access(), describe(site),
             advise_collective(run_.trace, SiteId(site.first.site), use.sum.read.time > use.sum.write.time)),
         .ranks = use.ranks,
         .next = calls_of(file, "offsets")},
        cost, site.first);
  }
}

/// POSIX and stdio calls that take long, where no fault accounts for most of that.
void IoFaultFinder::find_plain_cost(const Tallies& tallies) {
  auto sites = merge_sites(tallies);
  std::erase_if(sites,
                [](const auto& site) { return site.first.is_child || site.first.layer == IoLayer::mpiio; });
  Sum all;
  for (const auto& [key, use] : sites) all.add(use.sum);
  double explained = 0;
  for (const Finding& finding : findings) explained += finding.seconds.value_or(0);
  if (!matters(all.time()) || 2 * explained >= seconds(all.time())) return;
  const SiteEntry costliest =
      *std::ranges::max_element(sites, {}, [](const auto& site) { return site.second.sum.time(); });
  add({.kind = "io",
       .title = "Time in file I/O",
       .message = fmt::format("The ranks move {} in {}. The costliest is {}, with {}.",
                              show_bytes(static_cast<double>(all.bytes())), show_count(all.calls(), "call"),
                              describe(costliest), show_seconds(seconds(costliest.second.sum.time()))),
       .ranks = costliest.second.ranks,
       .next = run_.command_line("io", "--table sites")},
      all.time(), costliest.first);
}

}  // namespace

std::vector<Finding> find_io_faults(const Run& run, Scope scope, PlainCost cost) {
  if (!has_io(run.trace)) return {};
  // Costs are judged against the ranks' measured time, so what comes before MPI_Init stays out.
  scope.selection.keep_window(scope.selection.window().within(measured_span(run.trace)));
  IoFaultFinder finder(run, scope);
  const Tallies all = tally(scope, ByFile::no);
  if (!finder.matters(total_of(all).time() * std::ssize(all))) return {};
  finder.find_small_requests(all);
  scope.only_independent = true;
  const Tallies independent = tally(scope, ByFile::yes);
  finder.find_uneven_ranks(independent);
  finder.find_interleaving(independent);
  if (cost == PlainCost::included) finder.find_plain_cost(all);
  std::ranges::stable_sort(finder.findings, std::greater(), &Finding::seconds);
  return std::move(finder.findings);
}

}  // namespace rankscope::io
