#include "engine/replay/fit.hpp"

#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "engine/replay/observations.hpp"

namespace rankscope::simulation {
namespace {

/// Costs add up, so it is their mean that matters; but not that of calls that lost their core.
double typical_time(std::vector<double> times) {
  if (times.empty()) return 0;
  constexpr double outlying = 5;
  std::ranges::sort(times);
  const auto end = std::ranges::upper_bound(times, outlying * std::max(1.0, times[(times.size() - 1) / 2]));
  return std::accumulate(times.begin(), end, 0.0) / static_cast<double>(end - times.begin());
}

struct FittedLine {
  double fixed = 0, per_byte = 0;

  double at(double bytes) const { return fixed + bytes * per_byte; }
  FittedLine times(double factor) const { return {fixed * factor, per_byte * factor}; }
};

/// The sizes of one protocol.
struct SizeRange {
  int64_t smallest = 0, largest = INT64_MAX;
};

/// One cost against size: a line through all sizes, scaled to fit each power of two that is well observed.
class CostCurve {
 public:
  CostCurve(const std::vector<Timing>& timings, SizeRange range) {
    std::map<int64_t, std::vector<double>> times;
    for (const auto& [bytes, time] : timings) {
      if (bytes < range.smallest || bytes > range.largest) continue;
      const int64_t from = std::max(range.smallest, static_cast<int64_t>(std::bit_floor(uint64_t(bytes))));
      times[from].push_back(time);
      Knot& knot = knots_[from];
      knot.bytes += (static_cast<double>(bytes) - knot.bytes) / ++knot.count;
    }
    for (auto& [from, knot] : knots_) knot.time = typical_time(std::move(times[from]));
    if (!empty()) line_ = fit_line();
  }

  bool empty() const { return knots_.empty(); }

  void add_bounds(std::set<int64_t>& bounds) const {
    for (const auto& [from, knot] : knots_)
      if (from != knots_.begin()->first) bounds.insert(from);
  }

  FittedLine line_from(int64_t bytes) const {
    if (empty()) return {};
    const auto after = knots_.upper_bound(bytes);
    const Knot& knot = (after == knots_.begin() ? after : std::prev(after))->second;
    const double expected = line_.at(knot.bytes);
    return knot.count >= well_observed && expected > 0 ? line_.times(knot.time / expected) : line_;
  }

 private:
  static constexpr double well_observed = 5;

  struct Knot {
    double bytes = 0, time = 0, count = 0;

    /// So that relative errors count, since times span several orders of magnitude.
    double weight() const { return std::min(count, 4 * well_observed) / (time * time + 1); }
  };

  FittedLine fit_line() const {
    double weights = 0, bytes = 0, time = 0;
    for (const auto& [from, knot] : knots_) {
      weights += knot.weight();
      bytes += knot.weight() * knot.bytes;
      time += knot.weight() * knot.time;
    }
    bytes /= weights;
    time /= weights;
    // Sizes that lie close together cannot tell latency from bandwidth. On most networks the two cost the
    // same at a few kilobytes.
    constexpr double break_even = 4096;
    if (knots_.rbegin()->second.bytes < 2 * knots_.begin()->second.bytes + break_even / 8)
      return FittedLine{break_even, 1}.times(time / (break_even + bytes));
    double spread = 0, covariance = 0;
    for (const auto& [from, knot] : knots_) {
      spread += knot.weight() * (knot.bytes - bytes) * (knot.bytes - bytes);
      covariance += knot.weight() * (knot.bytes - bytes) * (knot.time - time);
    }
    const double slope = spread > 0 ? std::clamp(covariance / spread, 0.0, time / bytes) : 0;
    return {std::max(0.0, time - slope * bytes), slope};
  }

  std::map<int64_t, Knot> knots_;
  FittedLine line_;
};

/// The overheads are part of the transfer, so they are cut down to fit into it.
Costs costs_from(int64_t from_bytes, FittedLine transfer, FittedLine send, FittedLine receive) {
  const double overheads = send.fixed + receive.fixed;
  const double cut = overheads > transfer.fixed ? transfer.fixed / overheads : 1;
  return {.from_bytes = from_bytes,
          .latency = std::max(0.0, transfer.fixed - overheads),
          .send_overhead = send.fixed * cut,
          .receive_overhead = receive.fixed * cut,
          .per_byte = transfer.per_byte,
          .send_per_byte = std::min(send.per_byte, transfer.per_byte),
          .receive_per_byte = std::min(receive.per_byte, transfer.per_byte)};
}

std::vector<Costs> fit_pieces(const NetworkTimings& seen, SizeRange range) {
  CostCurve transfers(seen.transfers, range);
  if (transfers.empty()) transfers = CostCurve(seen.rounds, range);
  CostCurve sends(seen.sends, range);
  CostCurve receives(seen.receives, range);
  const bool from_rounds = sends.empty() && receives.empty();
  if (from_rounds) sends = receives = CostCurve(seen.unhindered_rounds, range);
  const double part = from_rounds ? 0.5 : 1;  // a round is a send and a receive
  if (transfers.empty() && sends.empty() && receives.empty()) return {};
  std::set<int64_t> bounds{range.smallest};
  transfers.add_bounds(bounds);
  sends.add_bounds(bounds);
  receives.add_bounds(bounds);
  std::vector<Costs> pieces;
  for (const int64_t from : bounds) {
    const FittedLine send = sends.line_from(from).times(part);
    const FittedLine receive = receives.line_from(from).times(part);
    const FittedLine least{send.fixed + receive.fixed, std::max(send.per_byte, receive.per_byte)};
    pieces.push_back(costs_from(from, transfers.empty() ? least : transfers.line_from(from), send, receive));
  }
  return pieces;
}

std::optional<Network> fit_network(const NetworkTimings& seen) {
  Network network{seen.eager_limit, fit_pieces(seen, {0, seen.eager_limit})};
  if (seen.eager_limit < INT64_MAX)
    std::ranges::copy(fit_pieces(seen, {seen.eager_limit + 1}), std::back_inserter(network.pieces));
  if (network.pieces.empty()) return std::nullopt;
  network.pieces.front().from_bytes = 0;
  return network;
}

}  // namespace

Machine fit_machine(const Trace& trace) {
  const Observations seen = observe_costs(trace);
  const std::optional<Network> within = fit_network(seen.networks[0]);
  const std::optional<Network> between = fit_network(seen.networks[1]);
  return {.name = "fitted",
          .within_node = within.value_or(between.value_or(Network())),
          .between_nodes = between.value_or(within.value_or(Network())),
          .call_overhead = typical_time(seen.postings)};
}

}  // namespace rankscope::simulation
