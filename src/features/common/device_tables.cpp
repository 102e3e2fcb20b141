#include "features/common/device_tables.hpp"

#include <fmt/core.h>

#include <numeric>

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope {
namespace {

Time whole_time(const DeviceTimes& device) {
  return std::accumulate(device.lost.begin(), device.lost.end(), device.compute);
}

/// Where waits are not found, they cannot be told from the rest of the communication.
bool is_known(const Trace& trace, Idleness reason, Time time) {
  return reason != Idleness::other_rank || time > 0 || !trace.hides_waits();
}

}  // namespace

std::vector<Table> device_tables(const Run& run) {
  Table devices{"devices",
                "Time of each GPU",
                {{"rank", Unit::number},
                 {"device", Unit::number},
                 {"compute_s", Unit::seconds},
                 {"communication_s", Unit::seconds},
                 {"overlap_s", Unit::seconds},
                 {"copy_s", Unit::seconds},
                 {"idle_s", Unit::seconds}}};
  Table reasons{"device_idle",
                "Why each GPU does not compute",
                {{"rank", Unit::number},
                 {"device", Unit::number},
                 {"reason"},
                 {"seconds", Unit::seconds},
                 {"share", Unit::share}}};
  devices.when_empty = reasons.when_empty = "";
  devices.rows_in_text = 8;
  reasons.in_text = false;
  const auto use = run.engine.get<DeviceUse>(run.selection);
  for (const DeviceTimes& one : use->devices) {
    devices.rows.push_back({one.rank, one.device, seconds(one.compute), seconds(one.communication),
                            seconds(one.overlap), seconds(one.copy), seconds(one.idle)});
    for (size_t reason = 0; reason < idleness_names.size(); ++reason) {
      const Time time = one.lost[reason];
      const bool knows = is_known(run.trace, static_cast<Idleness>(reason), time);
      reasons.rows.push_back({one.rank, one.device, idleness_names[reason],
                              knows ? Cell(seconds(time)) : Cell(),
                              knows ? share_cell(time, whole_time(one)) : Cell()});
    }
  }
  return {std::move(devices), std::move(reasons)};
}

std::vector<std::string> describe_devices(const Run& run) {
  const auto use = run.engine.get<DeviceUse>(run.selection);
  const auto parallel = use->parallel, balance = use->load_balance;
  if (!parallel) return {};
  const bool is_one = use->devices.size() == 1;
  const std::array<const char*, idleness_names.size()> words = {
      "waiting for the host",
      "copying",
      "waiting for another stream",
      "waiting for another rank",
      run.trace.hides_waits() ? "communicating or waiting for another rank" : "communicating",
      "between kernels",
      "idle for no known reason",
      "outside the profile"};
  double whole = 0;
  std::array<double, idleness_names.size()> lost{};
  for (const DeviceTimes& device : use->devices) {
    whole += seconds(whole_time(device));
    for (size_t reason = 0; reason < lost.size(); ++reason) lost[reason] += seconds(device.lost[reason]);
  }
  std::multimap<double, const char*, std::greater<>> by_size;
  for (size_t reason = 0; reason < lost.size(); ++reason)
    if (lost[reason] >= whole / 100) by_size.emplace(lost[reason] / whole, words[reason]);
  std::vector<std::string> parts;
  for (const auto& [share, what] : by_size) parts.push_back(fmt::format("{} {}", show_share(share), what));
  std::vector<std::string> sentences = {fmt::format(
      "Device efficiency {}{}: {} that share of the time.", show_share(*parallel),
      balance && !is_one ? ", at a load balance of " + show_share(*balance) : "",
      is_one ? "the GPU computes for" : fmt::format("the {} GPUs compute for", use->devices.size()))};
  if (!parts.empty())
    sentences.push_back(fmt::format("{} {}.", is_one ? "It spends" : "They spend", show_list(parts)));
  return sentences;
}

}  // namespace rankscope
