#include "engine/time/descheduled.hpp"

#include <algorithm>

namespace rankscope {

std::optional<Descheduled> time_descheduled(const Trace& trace, const Rank& rank, Interval window) {
  const auto metric = std::ranges::find(trace.metrics, "descheduled", &Metric::name) - trace.metrics.begin();
  const Reading* last = nullptr;
  double lost = 0;
  Time watched = 0;
  for (const Reading& reading : rank.readings) {
    if (reading.metric != metric) continue;
    if (const Time part = last != nullptr ? window.within({last->time, reading.time}).length() : 0;
        part > 0) {
      lost += (reading.value - last->value) * seconds(part) / seconds(reading.time - last->time);
      watched += part;
    }
    last = &reading;
  }
  if (watched == 0) return std::nullopt;
  const double share = std::clamp(lost / seconds(watched), 0.0, 1.0);
  return Descheduled{static_cast<Time>(share * static_cast<double>(watched)), share};
}

double share_on_core(const Trace& trace, const Rank& rank) {
  double lost = time_descheduled(trace, rank).value_or(Descheduled()).share;
  for (size_t thread = 0; thread < rank.threads.size(); ++thread)
    if (rank.is_working(thread)) lost = std::max(lost, rank.threads[thread].descheduled);
  return std::max(0.05, 1 - lost);
}

}  // namespace rankscope
