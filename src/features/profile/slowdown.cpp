#include "features/profile/slowdown.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <utility>

#include "base/names.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/site_times.hpp"
#include "features/common/describe.hpp"
#include "features/profile/whole_run.hpp"
#include "trace/model/dropped_calls.hpp"

namespace rankscope {
namespace {

/// Each part is timed in this many slices, so that one long stop does not pass for a slow pace.
constexpr size_t slices_of_part = 10;
constexpr double least_slowing = 1.5;

/// One rank's calls, which measure how far the program has got. Failed polls do not.
class Milestones {
 public:
  Milestones(const Run& run, int number)
      : trace_(run.trace),
        selection_(run.selection),
        number_(number),
        plain_(sites_without_paths(run.trace)) {}

  /// By site, within that time.
  std::vector<double> counts(Interval window) const {
    std::vector<double> counts(plain_.size());
    for_each(window, [&](const Call& call) { counts[plain_[call.site]] += count_of(call); });
    return counts;
  }

  /// When the calls of a site began, and how many had come before each.
  std::vector<std::pair<Time, double>> of_site(Interval window, SiteId site) const {
    std::vector<std::pair<Time, double>> marks;
    double count = 0;
    for_each(window, [&](const Call& call) {
      if (plain_[call.site] == site)
        marks.emplace_back(call.enter, std::exchange(count, count + count_of(call)));
    });
    return marks;
  }

  /// Those of a site between two moments on either side of the middle; 0 unless it is one of MPI.
  double across_middle(Interval window, SiteId site) const {
    const Rank& rank = trace_.ranks[number_];
    double count = 0;
    const resources::TimedRows<resources::DroppedCalls> dropped(rank);
    for (size_t row = 0; row < dropped.size(); ++row)
      if (dropped[row].thread == 0 && plain_[dropped[row].site] == site)
        count += static_cast<double>(dropped[row].count);
    if (count == 0) return 0;
    for (const Call& call : rank.main_calls())
      if (plain_[call.site] == site && call.enter >= window.begin && call.enter < window.end)
        count += count_of(call);
    return count;
  }

 private:
  double count_of(const Call& call) const {
    return static_cast<double>(trace_.ranks[number_].count_of(call));
  }

  template <class Use>
  void for_each(Interval window, const Use& use) const {
    for (const Call& call : trace_.ranks[number_].main_calls())
      if (call.enter >= window.begin && call.enter < window.end && !call.is(Call::folded) &&
          (trace_.is_mpi_call(call) || trace_.construct_of(call) == Construct::fork) &&
          selection_.contains(number_, call.enter))
        use(call);
  }

  const Trace& trace_;
  const Selection& selection_;
  int number_;
  std::vector<SiteId> plain_;
};

/// From the first to the last call of one site in a part, which leaves out the set-up and a final hang.
struct TimedPart {
  Interval window;
  double calls = 0;
  std::vector<double> paces;  ///< of each slice, in seconds a call

  double pace(double share = 0.5) const { return quantile(paces, share); }
};

std::optional<TimedPart> time_part(const std::vector<std::pair<Time, double>>& marks) {
  if (marks.size() <= slices_of_part) return std::nullopt;
  TimedPart part{{marks.front().first, marks.back().first}, marks.back().second};
  for (size_t slice = 0; slice < slices_of_part; ++slice) {
    const auto& [begin, before] = marks[(marks.size() - 1) * slice / slices_of_part];
    const auto& [end, after] = marks[(marks.size() - 1) * (slice + 1) / slices_of_part];
    part.paces.push_back(seconds(end - begin) / std::max(after - before, 1.0));
  }
  return part;
}

/// Do most calls come from the same sites, in the same proportions? If not, the program is in another stage.
bool is_same_work(const std::vector<double>& first, const std::vector<double>& last) {
  const double first_sum = std::accumulate(first.begin(), first.end(), 0.0);
  const double last_sum = std::accumulate(last.begin(), last.end(), 0.0);
  double shared = 0;
  for (size_t site = 0; site < first.size(); ++site)
    shared += std::min(first[site] / first_sum, last[site] / last_sum);
  return shared > 0.75;
}

struct SlowedCode {
  double seconds = 0;  ///< more in the last part than the same work took at the start
  LocationId place;
};

/// By the words for each function or call.
void add_code_times(const Run& run, Interval window, double weight, std::map<std::string, SlowedCode>& all) {
  Selection selection = run.selection;
  selection.keep_window(window);
  double rest = seconds(rank_time(run.trace, selection));
  const auto add = [&](const std::string& words, Time time, LocationId place) {
    all[words] = {all[words].seconds + weight * seconds(time), place};
    rest -= seconds(time);
  };
  for (const SampledFunction& function : sampled_functions(run.trace, sampled_time(run.trace, selection)))
    add(short_function(function.name), function.time, function.line);
  for (const SiteTime& site :
       merge_site_times(run.trace, selection, site_times_by_rank(run.trace, selection, FileCalls::included)))
    if (const Construct construct = run.trace.function_of(site.site).construct;
        construct == Construct::none || is_runtime(construct))
      add(describe_site(run.trace, site.site), site.self, run.trace.sites[site.site].location);
  all["sleep or other time that no sample shows"].seconds += weight * rest;
}

void name_slowed_code(const Run& run, const TimedPart& start, const TimedPart& last, Finding& finding) {
  std::map<std::string, SlowedCode> by_words;
  add_code_times(run, start.window, -last.calls / start.calls, by_words);
  add_code_times(run, last.window, 1, by_words);
  std::vector<std::pair<std::string, SlowedCode>> slowed(by_words.begin(), by_words.end());
  std::ranges::stable_sort(slowed, std::greater(), [](const auto& code) { return code.second.seconds; });
  double extra = 0;
  for (const auto& [words, code] : slowed) extra += std::max(code.seconds, 0.0);
  std::vector<std::string> named;
  for (const auto& [words, code] : slowed)
    if (code.seconds > extra / 10 && named.size() < 3)
      named.push_back(fmt::format("{} ({})", words, show_share(code.seconds / extra)));
  if (named.empty()) return;
  finding.message += fmt::format(" The extra time goes to {}.", show_list(named));
  if (const LocationId place = slowed.front().second.place; place.exists())
    set_place(finding, run.trace.locations[place]);
}

}  // namespace

std::vector<Finding> find_slowdown(const Run& run) {
  const std::optional<Interval> middle = dropped_middle(run.trace);
  if (!middle || run.selection.ranks().empty()) return {};
  // Ranks keep in step, so any will do. The first is often a master, which has other work.
  const Milestones milestones(run, run.selection.ranks().back());
  const Interval before{0, middle->begin}, after{middle->end, run.trace.duration};
  const std::vector<double> early = milestones.counts(before), late = milestones.counts(after);
  SiteId site(0);
  for (SiteId other(0); other < early.size(); ++other)
    if (std::min(early[other], late[other]) > std::min(early[site], late[site])) site = other;
  const std::optional<TimedPart> start = time_part(milestones.of_site(before, site));
  const std::optional<TimedPart> last = time_part(milestones.of_site(after, site));
  if (!start || !last || start->pace() <= 0 || last->pace() < least_slowing * start->pace() ||
      last->pace(0.25) <= start->pace(0.75) ||
      !is_same_work(milestones.counts(start->window), milestones.counts(last->window)))
    return {};

  Selection in_last = run.selection;
  in_last.keep_window(last->window);
  const double cost = seconds(rank_time(run.trace, in_last)) * (1 - start->pace() / last->pace());
  Finding finding{
      .kind = "decline",
      .title = "Slower than at the start",
      .message =
          fmt::format("For the same calls, the last part of the run takes {:.1f} times as long as the start",
                      last->pace() / start->pace()),
      .seconds = cost,
      .share = cost / seconds(rank_time(run.trace, run.selection)),
      .next = run.command_line("causes", fmt::format("--from {:.6f}s", seconds(last->window.begin))),
      .start_s = seconds(last->window.begin),
      .end_s = seconds(last->window.end)};
  const Interval between{start->window.end, last->window.begin};
  if (const double calls = milestones.across_middle(between, site); calls > 0)
    finding.message +=
        fmt::format(", and the middle {:.1f} times", seconds(between.length()) / calls / start->pace());
  finding.message += ".";
  name_slowed_code(run, *start, *last, finding);
  return {finding};
}

}  // namespace rankscope
