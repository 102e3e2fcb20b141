#include "features/report/device_findings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/replay/device_scalings.hpp"
#include "engine/time/device_use.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/time_use.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

constexpr const char* device_idle = "device_idle";
constexpr const char* blocking_copy = "blocking_copy";
constexpr const char* launch_bound_title = "Launch-bound";
constexpr const char* late_host_title = "GPU waits for the host";

/// Has an imbalance of this cost a finding already, or is one delay over half of it?
bool is_explained(Time cost, const std::vector<Finding>& losses) {
  return std::ranges::any_of(losses, [&](const Finding& one) {
    return one.kind == "load_imbalance" ||
           (one.kind == "cause" && 2 * one.seconds.value_or(0) > seconds(cost));
  });
}

/// Without GPUs, a rank with a larger batch is a little slower in each of many operators.
std::vector<Finding> find_uneven_hosts(const Run& run, const std::vector<Finding>& losses) {
  const Efficiency efficiency = measure_efficiency(run.trace, run.selection);
  if (!efficiency.load_balance) return {};
  const auto time = run.engine.get<TimeUse>(run.selection);
  const Time most = std::ranges::max(efficiency.useful), total = rank_time(run.trace, run.selection);
  Time spare = 0, waited = 0;
  std::vector<int> slow;
  for (size_t index = 0; index < efficiency.ranks.size(); ++index) {
    spare += most - efficiency.useful[index];
    waited += time->ranks[efficiency.ranks[index]][Spent::waiting];
    if (2 * seconds(efficiency.useful[index]) >= seconds(most) + efficiency.mean_useful)
      slow.push_back(efficiency.ranks[index]);
  }
  const Time cost = std::min(spare, waited);
  if (!is_significant(cost, total) || is_explained(cost, losses)) return {};
  return {{.kind = "load_imbalance",
           .title = "Load imbalance",
           .message =
               fmt::format("The operators of {} take up to {:.2f} times as long as those of the mean rank, "
                           "and no one of them explains it. Look for a larger batch or a slower host.",
                           show_ranks(slow), seconds(most) / efficiency.mean_useful),
           .seconds = seconds(cost),
           .share = seconds(cost) / seconds(total),
           .ranks = slow,
           .next = run.command_line("efficiency")}};
}

class DeviceFinder {
 public:
  explicit DeviceFinder(const Run& run)
      : run_(run),
        use_(run.engine.get<DeviceUse>(run.selection)),
        total_(rank_time(run.trace, run.selection)) {
    for (const DeviceTimes& device : use_->devices) ++counts_[device.rank];
  }

  std::vector<Finding> find(const std::vector<Finding>& losses) {
    if (Finding* finding = open(device_idle, Idleness::host)) blame_host(*finding);
    if (Finding* finding = open(blocking_copy, Idleness::copy)) blame_copies(*finding);
    if (Finding* finding = open(exposed_communication, Idleness::communication))
      blame_communication(*finding);
    if (Finding* finding = open(device_idle, Idleness::between_kernels)) {
      finding->title = "Gaps between kernels";
      finding->message += fmt::format(
          " between kernels that are already launched, which last {} on average. Fuse "
          "them into fewer, or replay them as a graph.",
          mean_kernel());
    }
    if (Finding* finding = open(device_idle, Idleness::other_stream)) {
      finding->title = "GPU waits for another stream";
      finding->message += " because the next work waits for another stream or GPU.";
    }
    if (Finding* finding = open(device_idle, Idleness::unknown)) {
      finding->title = "Idle GPU";
      finding->message += " before kernels whose launches the trace does not show.";
    }
    add_imbalance(losses);
    return std::move(found_);
  }

 private:
  /// A rank's GPUs count together as much as the rank.
  template <class Measure>
  TimeByRank by_rank(const Measure& measure) const {
    TimeByRank times;
    for (const DeviceTimes& device : use_->devices) {
      if (times.empty() || times.back().first != device.rank) times.emplace_back(device.rank, 0);
      times.back().second += measure(device) / counts_.at(device.rank);
    }
    return times;
  }

  static Time sum_of(const TimeByRank& times) {
    Time sum = 0;
    for (const auto& [rank, time] : times) sum += time;
    return sum;
  }

  /// Null if the cost is too small. Its message is a sentence that lacks its end.
  Finding* open(const char* kind, Idleness reason) {
    const TimeByRank times = by_rank([&](const DeviceTimes& device) { return device[reason]; });
    const Time cost = sum_of(times);
    if (!is_significant(cost, total_)) return nullptr;
    const std::vector<int> ranks = main_ranks(times);
    const bool is_one = ranks.size() == 1 && counts_.at(ranks.front()) == 1;
    return &found_.emplace_back(
        Finding{.kind = kind,
                .message = fmt::format("The {} of {} {} nothing", is_one ? "GPU" : "GPUs", show_ranks(ranks),
                                       is_one ? "computes" : "compute"),
                .seconds = seconds(cost),
                .share = seconds(cost) / seconds(total_),
                .ranks = ranks,
                .next = run_.command_line("efficiency", "--table device_idle")});
  }

  /// "a (60%) and b (20%)", of the largest parts. Sets the finding's place to that of the first.
  template <class Describe>
  std::string largest(std::map<uint32_t, Time> DeviceTimes::* parts, Finding& finding,
                      const Describe& describe) const {
    std::map<uint32_t, Time> by_id;
    for (const DeviceTimes& device : use_->devices)
      for (const auto& [id, time] : device.*parts) by_id[id] += time / counts_.at(device.rank);
    std::map<std::string, std::pair<Time, const Location*>> by_name;
    for (const auto& [id, time] : by_id) {
      const auto [name, place] = describe(id);
      by_name.try_emplace(name, 0, place).first->second.first += time;
    }
    std::vector<std::pair<std::string, std::pair<Time, const Location*>>> sorted(by_name.begin(),
                                                                                 by_name.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.first; });
    std::vector<std::string> names;
    for (const auto& [name, part] : sorted) {
      const double share = std::min(1.0, seconds(part.first) / finding.seconds.value_or(1));
      if (names.size() == 3 || share < 0.1) break;
      if (names.empty()) set_place(finding, *part.second);
      names.push_back(fmt::format("{} ({})", name, show_share(share)));
    }
    return show_list(names);
  }

  std::string largest_sites(std::map<uint32_t, Time> DeviceTimes::* parts, Finding& finding) const {
    return largest(parts, finding, [&](uint32_t site) {
      return std::pair(describe_site(run_.trace, SiteId(site)), &run_.trace.location_of(SiteId(site)));
    });
  }

  std::string mean_kernel() const {
    double time = 0, kernels = 0;
    for (const DeviceTimes& device : use_->devices) {
      time += seconds(device.compute);
      kernels += static_cast<double>(device.kernels);
    }
    return show_seconds(time / std::max(1.0, kernels));
  }

  void blame_host(Finding& finding) const {
    const auto& timelines = run_.engine.get<Timelines>();
    const std::string places = largest(&DeviceTimes::host_activities, finding, [&](uint32_t id) {
      const Item item{.activity = timelines.activities[id]};
      return std::pair(describe_item(run_.trace, item), &location_of(run_.trace, item));
    });
    const Time in_short_gaps =
        sum_of(by_rank([](const DeviceTimes& device) { return device.in_short_gaps; }));
    const bool is_launch_bound = 2 * seconds(in_short_gaps) > finding.seconds;
    finding.title = is_launch_bound ? launch_bound_title : late_host_title;
    finding.message += " because the host is late with the next launch.";
    if (!places.empty()) finding.message += fmt::format(" Meanwhile the host is in {}.", places);
    if (is_launch_bound)
      finding.message += fmt::format(
          " A kernel lasts {} on average, so the host cannot keep ahead. Launch fewer and "
          "larger kernels or a graph, and synchronise less often.",
          mean_kernel());
  }

  void blame_copies(Finding& finding) const {
    const std::string copies = largest_sites(&DeviceTimes::copies, finding);
    const std::string calls = largest_sites(&DeviceTimes::blocked_in, finding);
    finding.title = calls.empty() ? "Copies that nothing overlaps" : "Blocking copies";
    finding.message += fmt::format(" during copies{}.", copies.empty() ? "" : ": " + copies);
    if (!calls.empty()) finding.message += fmt::format(" The host waits for them in {}.", calls);
    finding.message += " Keep the data on the GPU, or copy it from pinned memory on a stream of its own.";
  }

  void blame_communication(Finding& finding) const {
    const std::string calls = largest_sites(&DeviceTimes::collectives, finding);
    finding.title = "Communication that nothing overlaps";
    finding.message += fmt::format(" during communication{}. {}", calls.empty() ? "" : ": " + calls,
                                   run_.trace.hides_waits()
                                       ? "The trace cannot tell how much of that is waiting for other ranks."
                                       : "That leaves out waiting for a late rank.");
    finding.next = run_.command_line("messages");
  }

  /// A GPU that is slower throughout has no one kernel to blame.
  void add_imbalance(const std::vector<Finding>& losses) {
    const TimeByRank times = by_rank([](const DeviceTimes& device) { return device.compute; });
    if (!use_->load_balance || times.size() < 2) return;
    const Time most = std::ranges::max(times, {}, &TimeByRank::value_type::second).second;
    const Time mean = sum_of(times) / std::ssize(times);
    const Time waited =
        sum_of(by_rank([](const DeviceTimes& device) { return device[Idleness::other_rank]; }));
    const Time cost = std::min(waited, (most - mean) * std::ssize(times));
    if (!is_significant(cost, total_) || is_explained(cost, losses)) return;
    std::vector<int> slow;
    for (const auto& [rank, time] : times)
      if (2 * time >= most + mean) slow.push_back(rank);
    found_.push_back({.kind = "load_imbalance",
                      .title = "Uneven GPUs",
                      .message = fmt::format(
                          "The kernels of {} take up to {:.2f} times as long as those of the mean rank.",
                          show_ranks(slow), seconds(most) / seconds(mean)),
                      .seconds = seconds(cost),
                      .share = seconds(cost) / seconds(total_),
                      .ranks = slow,
                      .next = run_.command_line("efficiency")});
  }

  const Run& run_;
  std::shared_ptr<const DeviceUse> use_;
  Time total_;
  std::map<int, Time> counts_;  ///< of GPUs, by rank
  std::vector<Finding> found_;
};

/// By activity: those of the same operator at the same place, on the same side.
std::vector<bool> activities_like(const Timelines& timelines, const Item& item) {
  const Trace& trace = timelines.trace;
  const auto key_of = [&](const Activity& activity) {
    if (activity.kind != Activity::Kind::region)
      return std::tuple(group_of(trace, {.activity = activity}), LocationId(), DeviceRole::none);
    const std::string outer = entry_of(trace, activity.site);
    const Function& function = trace.function_of(activity.site);
    return std::tuple(outer.empty() ? function.name : outer, trace.sites[activity.site].location,
                      function.role);
  };
  const auto wanted = key_of(item.activity);
  std::vector<bool> chosen;
  chosen.reserve(timelines.activities.size());
  for (const Activity& activity : timelines.activities) chosen.push_back(key_of(activity) == wanted);
  return chosen;
}

void add_levelling(const Timelines& timelines, const std::vector<bool>& chosen, const std::vector<int>& slow,
                   std::vector<DeviceFix>& fixes) {
  const std::vector<Time> times = time_in_activities(timelines, chosen);
  double others = 0;
  for (int rank = 0; rank < std::ssize(times); ++rank)
    if (!std::ranges::binary_search(slow, rank))
      others += seconds(times[rank]) / static_cast<double>(times.size() - slow.size());
  std::vector<double> trimming(times.size(), 1);
  for (const int rank : slow)
    if (slow.size() < times.size() && seconds(times[rank]) > others)
      trimming[rank] = others / seconds(times[rank]);
  if (std::ranges::count(trimming, 1) == std::ssize(trimming)) return;
  // Stretching what takes next to no time would only stretch its noise.
  if (10 * others > seconds(std::ranges::max(times)))
    fixes.push_back({"balanced", "this work were shared evenly",
                     scale_activities(timelines, chosen, evening_factors(times))});
  fixes.push_back({"trimmed", "the slower ranks took only as long as the others",
                   scale_activities(timelines, chosen, trimming)});
}

}  // namespace

std::vector<Finding> find_device_losses(const Run& run, const std::vector<Finding>& losses) {
  if (run.trace.has_streams()) return DeviceFinder(run).find(losses);
  return run.trace.has_device_roles() ? find_uneven_hosts(run, losses) : std::vector<Finding>();
}

std::vector<DeviceFix> device_fixes(const Run& run, const Finding& finding, const Item* item) {
  const auto& timelines = run.engine.get<Timelines>();
  const auto activities_that = [&](const auto& test) {
    std::vector<bool> chosen(timelines.activities.size());
    std::transform(timelines.activities.begin(), timelines.activities.end(), chosen.begin(), test);
    return chosen;
  };
  const auto is_on_host = [&](const Activity& activity) {
    const DeviceRole role = activity.site.exists() && activity.kind != Activity::Kind::between
                                ? run.trace.function_of(activity.site).role
                                : DeviceRole::none;
    return is_device_runtime(role) || (role == DeviceRole::none && activity.is_own_code());
  };
  const std::vector<double> zeros(run.trace.ranks.size());
  std::vector<DeviceFix> fixes;
  if (item != nullptr && !item->line.exists() && item->activity.is_own_code()) {
    add_levelling(timelines, activities_like(timelines, *item), finding.ranks, fixes);
  } else if (finding.kind == "load_imbalance") {
    add_levelling(timelines,
                  run.trace.has_streams() ? activities_with_role(timelines, DeviceRole::kernel)
                                          : activities_that(is_on_host),
                  finding.ranks, fixes);
  } else if (finding.kind == blocking_copy) {
    fixes.push_back({"free_copies", "copies took no time",
                     scale_activities(timelines, activities_with_role(timelines, DeviceRole::copy), zeros)});
  } else if (finding.title == launch_bound_title || finding.title == late_host_title) {
    fixes.push_back({"instant_host", "the host's own work took no time",
                     scale_activities(timelines, activities_that(is_on_host), zeros)});
  }
  return fixes;
}

}  // namespace rankscope
