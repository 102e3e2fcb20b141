#include "features/replay/trust.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/basis.hpp"

namespace rankscope {
namespace {

double allowed_error(const Arguments& arguments) {
  const auto typed = arguments.text("max-error");
  if (!typed) return simulation::trusted_error;
  const std::string_view text = trimmed(*typed);
  const auto percent = text.ends_with('%')
                           ? number_between(trimmed(text.substr(0, text.size() - 1)), 0, INFINITY)
                           : std::nullopt;
  if (!percent) throw Error("--max-error: '{}' is not a percentage; write it like 25%", text);
  return *percent / 100;
}

}  // namespace

Trust::Trust(const Request& request, const simulation::Machine& machine, Time recorded, Time replayed,
             bool is_checked)
    : replayed_(replayed),
      missed_(is_checked ? std::abs(replayed - recorded)
                         : std::llround(simulation::trusted_error * static_cast<double>(replayed))),
      noise_(simulation::noise_between_runs(request.run().engine)) {
  const bool is_fitted = !request.arguments.has("recorded-on");
  const double error = simulation::replay_error(replayed, recorded);
  if (const double allowed = allowed_error(request.arguments); is_checked && std::abs(error) > allowed)
    of_error_ =
        fmt::format("the replay misses the recorded time by {:+.1f}%; {}accept that with --max-error {}%",
                    100 * error, is_fitted ? "give --recorded-on a file from 'rankscope calibrate', or " : "",
                    std::ceil(100 * std::abs(error) + 1e-9));
  for (const Unseen& unseen : request.run().trace.unseen)
    if (unseen.hides_waits && (unseen.kind == unseen_ranks || unseen.kind == unseen_partners))
      of_error_ = "the trace lacks some ranks, or the partners of their operations";
  if (is_fitted && simulation::fit_failed(request.run().trace, machine))
    of_fit_ =
        "the fit found no costs of communication in this trace, so the network is unknown; give "
        "--recorded-on";
}

std::string Trust::objection(bool rests_on_recorded_network) const {
  return rests_on_recorded_network && !of_fit_.empty() ? of_fit_ : of_error_;
}

std::pair<double, double> Trust::interval(Time predicted) const {
  constexpr double error_of_change = 0.1;  // as docs/figures.md finds between two networks
  const double time = seconds(predicted), replayed = seconds(replayed_);
  // What the replay missed may stay as it is, or grow with the run.
  const double missed = seconds(missed_) * (time > replayed && replayed > 0 ? time / replayed : 1);
  const double margin = missed + noise_ * time + error_of_change * std::abs(time - replayed);
  return {std::max(time - margin, 0.0), time + margin};
}

Option max_error_option() {
  return {"max-error", "PERCENT",
          "Predict only if the replay is this near the recorded time; 10% by default"};
}

bool is_key_of_speed(std::string_view key) {
  const std::string name = lower_case(trimmed(key.substr(0, key.find('='))));
  return name == "speed" || name == "cpu_speed" || name == "cpu-speed";
}

}  // namespace rankscope
