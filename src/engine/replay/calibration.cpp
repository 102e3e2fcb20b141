#include "engine/replay/calibration.hpp"

#include <cmath>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::simulation {
namespace {

struct CostLine {
  double fixed = INFINITY, per_byte = INFINITY;
};

/// The line through the costs of two sizes. Where that would pass 0 or `most`, it keeps only their mean.
template <class Cost>
CostLine cost_line(const SizeTimings& small, const SizeTimings& large, const Cost& cost, CostLine most = {}) {
  const double mean = (cost(small) + cost(large)) / 2;
  const double middle = static_cast<double>(small.bytes + large.bytes) / 2;
  const double slope = (cost(large) - cost(small)) / static_cast<double>(large.bytes - small.bytes);
  const double fixed = std::clamp(mean - middle * std::clamp(slope, 0.0, most.per_byte), 0.0, most.fixed);
  return {fixed, std::clamp((mean - fixed) / middle, 0.0, most.per_byte)};
}

/// An exchange of small messages takes one way and a call's overhead in the model. It takes longer in fact
/// where the two directions hinder each other, as over TCP, and only that overhead can make up for it.
double fitted_call_overhead(const PairTimings& pair) {
  return std::max(pair.post, pair.sizes.front().exchange - pair.sizes.front().one_way);
}

double small_receive(const PairTimings& pair) {
  return std::max(0.0, pair.further_message - pair.post - pair.sizes.front().send);
}

double sender_share(const PairTimings& pair, const SizeTimings& size) {
  // A send that waits for its receiver tells nothing of the processor's part in it.
  const SizeTimings& eager = size.bytes <= pair.eager_limit ? size : pair.sizes.front();
  return std::min(eager.send, std::max(eager.one_way - small_receive(pair), eager.one_way / 2));
}

/// What makes the replay of an exchange take as long as the real one did.
double receiver_share(const PairTimings& pair, const SizeTimings& size) {
  const double exchange = size.exchange - pair.post;
  if (size.bytes > pair.eager_limit) return exchange - size.one_way;
  // Only costs of a byte can make an exchange slower than one way. Where the size hardly counts, trying
  // would just leave no latency.
  const bool size_counts = size.one_way > 1.25 * pair.sizes.front().one_way;
  return std::max(small_receive(pair), size_counts ? exchange - sender_share(pair, size) : 0);
}

Costs calibrated_piece(const PairTimings& pair, const SizeTimings& small, const SizeTimings& large) {
  const CostLine whole = cost_line(small, large, [](const SizeTimings& size) { return size.one_way; });
  const CostLine send =
      cost_line(small, large, [&](const SizeTimings& size) { return sender_share(pair, size); }, whole);
  const CostLine rest{whole.fixed - send.fixed, whole.per_byte};
  const CostLine receive =
      cost_line(small, large, [&](const SizeTimings& size) { return receiver_share(pair, size); }, rest);
  return {.from_bytes = small.bytes,
          .latency = rest.fixed - receive.fixed,
          .send_overhead = send.fixed,
          .receive_overhead = receive.fixed,
          .per_byte = whole.per_byte,
          .send_per_byte = send.per_byte,
          .receive_per_byte = receive.per_byte};
}

Network calibrated_network(PairTimings pair, double call_overhead) {
  pair.post = call_overhead;
  Network network{.eager_limit = pair.eager_limit, .pieces = {}};
  for (size_t next = 1; next < pair.sizes.size(); ++next) {
    const SizeTimings& small = pair.sizes[next - 1];
    const bool spans_the_limit = small.bytes == pair.eager_limit && pair.sizes.size() > 2;
    if (!spans_the_limit) network.pieces.push_back(calibrated_piece(pair, small, pair.sizes[next]));
  }
  network.pieces.front().from_bytes = 0;
  return network;
}

bool read_calibration_line(std::istringstream words, Calibration& all) {
  std::string kind;
  std::string network;
  words >> kind;
  if (kind == "ranks") return static_cast<bool>(words >> all.ranks);
  if (kind == "library") std::getline(words >> std::ws, all.library);
  if (double share = 0; kind == "disturbed" && words >> share) all.disturbed = std::max(all.disturbed, share);
  words >> network;
  std::optional<PairTimings>& pair = network == "within_node" ? all.within_node : all.between_nodes;
  if (kind == "pair") {
    PairTimings& fresh = pair.emplace();
    words >> fresh.eager_limit >> fresh.further_message >> fresh.post >> fresh.reduction_per_byte;
    if (fresh.eager_limit < 0) fresh.eager_limit = INT64_MAX;
    return !words.fail();
  }
  if (kind != "size") return true;
  SizeTimings size;
  words >> size.bytes >> size.one_way >> size.send >> size.exchange;
  if (words.fail() || !pair || size.bytes <= (pair->sizes.empty() ? 0 : pair->sizes.back().bytes))
    return false;
  pair->sizes.push_back(size);
  return true;
}

}  // namespace

Calibration read_calibration(std::string_view output) {
  constexpr std::string_view mark = "calibration ";
  Calibration all;
  for (const std::string_view line : split(output, '\n')) {
    const size_t at = line.find(mark);  // a launcher may put the rank in front
    if (at == std::string_view::npos) continue;
    if (!read_calibration_line(std::istringstream(std::string(line.substr(at + mark.size()))), all))
      throw Error("the benchmark's output is damaged at '{}'; run it again", line);
  }
  for (const auto* pair : {&all.within_node, &all.between_nodes})
    if (*pair && (*pair)->sizes.size() < 2) throw Error("the benchmark's output is cut short; run it again");
  return all;
}

Machine calibrated_machine(const Calibration& calibration) {
  const auto& within = calibration.within_node;
  const auto& between = calibration.between_nodes;
  const PairTimings& near = within ? *within : between.value();
  const double call_overhead = fitted_call_overhead(near);
  return {.name = "calibrated",
          .within_node = calibrated_network(near, call_overhead),
          .between_nodes = calibrated_network(between.value_or(near), call_overhead),
          .call_overhead = call_overhead,
          .reduction_per_byte = near.reduction_per_byte};
}

}  // namespace rankscope::simulation
