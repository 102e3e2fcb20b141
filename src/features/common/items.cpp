#include "features/common/items.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/sharing.hpp"
#include "features/common/describe.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

/// "MPI_Send (halo.c:8)".
std::string call_at(const Trace& trace, SiteId site) {
  const Location& location = trace.location_of(site);
  const std::string name = describe_call(trace, site);
  // Within a wrapper, only its caller tells the calls apart.
  const FrameId callers = trace.sites[site].callers;
  const Location& caller = trace.locations[callers.exists() ? trace.frames[callers].location : LocationId(0)];
  if (!location.file.empty() && !caller.file.empty())
    return fmt::format("{} ({}:{} from {}:{})", name, short_site(location.file), location.line,
                       short_site(caller.file), caller.line);
  if (!location.file.empty())
    return fmt::format("{} ({}:{})", name, short_site(location.file), location.line);
  return location.caller.empty() ? name : fmt::format("{} (in {})", name, short_function(location.caller));
}

}  // namespace

std::vector<Item> all_items(const Timelines& timelines, const std::vector<Charges>& by_rank) {
  std::vector<Item> items;
  for (const auto& rank : share_out(
           by_rank.size(), [&](size_t r) { return itemise(timelines, static_cast<int>(r), by_rank[r]); }))
    items.insert(items.end(), rank.begin(), rank.end());
  std::ranges::stable_sort(items, std::greater(), [](const Item& item) { return item.cost.all; });
  return items;
}

const Location& location_of(const Trace& trace, const Item& item) {
  if (item.line.exists()) return trace.locations[item.line];
  if (item.activity.line.exists()) return trace.locations[item.activity.line];
  const SiteId site = item.activity.next.exists() ? item.activity.next : item.activity.site;
  return site.exists() ? trace.location_of(site) : trace.locations[0];
}

std::string function_of(const Trace& trace, const Item& item) {
  if (item.line.exists()) return trace.locations[item.line].caller;
  if (item.activity.line.exists()) return trace.locations[item.activity.line].caller;
  return item.activity.is_in_library() || item.activity.kind == Kind::region || item.activity.kind == Kind::io
             ? trace.function_of(item.activity.site).name
             : "";
}

std::string describe_item(const Trace& trace, const Item& item) {
  if (item.line.exists()) {
    const Location& location = trace.locations[item.line];
    if (location.caller.empty() && location.file.empty())
      return location.module.empty() ? "unknown code" : "unnamed code in " + short_site(location.module);
    return describe_location(location);
  }
  const Activity& activity = item.activity;
  if (activity.kind == Kind::waiting) return "a wait of its own";
  if (activity.kind == Kind::probes) return "rankscope's probes";
  if (activity.is_in_library() && trace.function_of(activity.site).role == DeviceRole::idle)
    return "the gaps between kernels";
  if (activity.is_in_library()) return describe_site(trace, activity.site);
  if (activity.kind == Kind::io) return "I/O: " + describe_site(trace, activity.site);
  if (activity.kind == Kind::paging && resources::is_recorders(location_of(trace, item)))
    return "paging in the recorder";
  if (activity.kind == Kind::paging)
    return location_of(trace, item).site() ? "paging in " + describe_location(location_of(trace, item))
                                           : "paging";
  if (activity.kind == Kind::region) return call_at(trace, activity.site);
  if (!activity.site.exists() && trace.is_excerpt) return "what ran before the profile began";
  if (!activity.site.exists())
    return activity.next.exists() ? "the code before " + call_at(trace, activity.next) : "unknown code";
  if (!activity.next.exists()) return "the code after " + call_at(trace, activity.site);
  if (activity.site == activity.next) return "the code between the calls of " + call_at(trace, activity.site);
  return fmt::format("the code between {} and {}", call_at(trace, activity.site),
                     call_at(trace, activity.next));
}

std::string_view kind_of(const Trace& trace, const Item& item) {
  const Activity& activity = item.activity;
  if (item.line.exists() || activity.is_own_code()) return "computation";
  if (activity.kind == Kind::probes) return "probes";
  if (activity.kind == Kind::runtime)
    return trace.function_of(activity.site).role == DeviceRole::none ? "thread_runtime" : "device_runtime";
  if (activity.kind == Kind::mpi)
    return trace.function_of(activity.site).kind == FunctionClass::io ? "io" : "mpi";
  return activity.kind == Kind::io ? "io" : activity.kind == Kind::paging ? "paging" : "waiting";
}

std::string group_of(const Trace& trace, const Item& item) {
  if (!item.line.exists()) return describe_item(trace, item);
  const Location& location = trace.locations[item.line];
  return location.caller + '\n' + location.module;
}

}  // namespace rankscope
