#include "features/states/spectrum.hpp"

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace rankscope::states {
namespace {

constexpr size_t most_stretches = 64;
constexpr size_t level_step = 8;

/// The entities whose series are averaged, and what those have in common.
struct Indicators {
  std::vector<const Sequence*> entities;
  double variance = 0;
  double visits = 0, hertz = 0;  ///< for one entity
};

Indicators indicators_of(const Sequences& all, const Census& census, StateId state) {
  std::vector<std::pair<const Sequence*, const Occupancy*>> varying;
  for (size_t entity = 0; entity < all.entities.size(); ++entity) {
    const auto occupancy = std::ranges::find(census.by_entity[entity], state, &Occupancy::state);
    if (occupancy != census.by_entity[entity].end() && occupancy->share > 0 && occupancy->share < 1)
      varying.emplace_back(&all.entities[entity], &*occupancy);
  }
  Indicators series{.entities = std::vector<const Sequence*>(std::min(varying.size(), most_stretches))};
  const auto count = static_cast<double>(series.entities.size());
  for (size_t index = 0; index < series.entities.size(); ++index) {
    const auto [sequence, occupancy] = varying[index * varying.size() / series.entities.size()];
    series.entities[index] = sequence;
    series.variance += occupancy->seconds * (1 - occupancy->share) / seconds(census.span.length()) / count;
    series.visits += static_cast<double>(occupancy->visits) / count;
    series.hertz += static_cast<double>(occupancy->visits) * occupancy->share / occupancy->seconds / count;
  }
  return series;
}

/// The part of each sample that is spent in the state, less the mean. A gap is neither in nor out, and gives
/// 0.
std::vector<double> sample_indicator(const Sequence& sequence, StateId wanted, Interval stretch) {
  std::vector<double> inside(Spectrum::samples), seen(Spectrum::samples);
  double all_inside = 0, all_seen = 0;
  for_each_binned(sequence, stretch, Spectrum::samples, [&](size_t bin, StateId state, double part) {
    seen[bin] += part;
    all_seen += part;
    if (state != wanted) return;
    inside[bin] += part;
    all_inside += part;
  });
  for (size_t bin = 0; all_seen > 0 && bin < inside.size(); ++bin)
    inside[bin] -= seen[bin] * all_inside / all_seen;
  return inside;
}

class PowerMeter {
 public:
  PowerMeter() : hann_(Spectrum::samples) {
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    for (size_t i = 0; i < hann_.size(); ++i)
      hann_[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / Spectrum::samples);
  }

  /// Scaled so that the bins of one series would sum to its variance, times `weight`.
  void add_power(std::vector<double> series, double weight, std::vector<double>& power) {
    constexpr double hann_mean_square = 3.0 / 8;
    std::ranges::transform(series, hann_, series.begin(), std::multiplies());
    add_squares(series, 2 * weight / hann_mean_square / Spectrum::samples / Spectrum::samples, power);
  }

  void add_squares(const std::vector<double>& series, double weight, std::vector<double>& sums) {
    fft_.fwd(bins_, series);
    for (size_t bin = 0; bin < sums.size(); ++bin) sums[bin] += weight * std::norm(bins_[bin]);
  }

  std::vector<double> inverse(const std::vector<double>& squares) {
    bins_.assign(squares.begin(), squares.end());
    std::vector<double> series;
    fft_.inv(series, bins_);
    return series;
  }

 private:
  Eigen::FFT<double> fft_;
  std::vector<double> hann_;
  std::vector<std::complex<double>> bins_;
};

/// Cuts the span into `cuts` stretches, and averages some of them, spread over time and entities.
Spectrum::Level measure_level(const Indicators& series, StateId state, Interval span, size_t cuts,
                              PowerMeter& meter) {
  const size_t entities = series.entities.size();
  const size_t count = entities * std::min(cuts, most_stretches / entities);
  const Time length = span.length() / static_cast<Time>(cuts);
  Spectrum::Level level{1 / seconds(length), cuts == 1 ? 1 : Spectrum::end_bin / level_step,
                        static_cast<double>(std::min(cuts, count)),
                        std::vector<double>(2 * Spectrum::end_bin)};
  for (size_t index = 0; index < count; ++index) {
    const Time begin = span.begin + length * static_cast<Time>(index * cuts / count);
    meter.add_power(sample_indicator(*series.entities[index % entities], state, {begin, begin + length}),
                    1 / series.variance / static_cast<double>(count), level.power);
  }
  return level;
}

std::vector<double> correlate(const Indicators& series, StateId state, Interval span, PowerMeter& meter) {
  std::vector<double> squares(Spectrum::samples + 1);
  for (const Sequence* sequence : series.entities) {
    std::vector<double> padded = sample_indicator(*sequence, state, span);
    padded.resize(2 * Spectrum::samples);
    meter.add_squares(padded, 1 / static_cast<double>(series.entities.size()), squares);
  }
  std::vector<double> products = meter.inverse(squares);
  const double variance = products[0] / Spectrum::samples;
  if (variance < series.variance / 2) return {};
  products.resize(Spectrum::samples / 2);
  for (size_t lag = 0; lag < products.size(); ++lag)
    products[lag] /= variance * static_cast<double>(Spectrum::samples - lag);
  return products;
}

}  // namespace

Spectrum spectrum_of(const Sequences& all, const Census& census, StateId state) {
  const Indicators series = indicators_of(all, census, state);
  if (series.entities.empty()) return {};
  PowerMeter meter;
  Spectrum spectrum{.memoryless_time = series.variance * seconds(census.span.length()) / series.visits};
  if (series.visits >= 3) spectrum.correlation = correlate(series, state, census.span, meter);
  // Visits may come in bursts, far faster than their mean rate.
  constexpr double headroom = 8;
  for (size_t cuts = 1; census.span.length() / static_cast<Time>(cuts) > 0; cuts *= level_step) {
    spectrum.levels.push_back(measure_level(series, state, census.span, cuts, meter));
    if (spectrum.levels.back().hertz_a_bin * Spectrum::end_bin >= headroom * series.hertz) break;
  }
  return spectrum;
}

std::vector<Peak> thinned(const Spectrum& spectrum) {
  constexpr double band = 1.04;
  std::vector<Peak> points;
  double band_end = 0, strongest = 0;
  for (const Spectrum::Level& level : spectrum.levels)
    for (size_t bin = level.first_bin; bin < Spectrum::end_bin; ++bin) {
      const double hertz = level.hertz_a_bin * static_cast<double>(bin);
      if (hertz >= band_end) {
        points.push_back({hertz, 0});
        band_end = hertz * band;
        strongest = 0;
      }
      points.back().power += level.power[bin];
      if (level.power[bin] > strongest) points.back().hertz = hertz;
      strongest = std::max(strongest, level.power[bin]);
    }
  return points;
}

}  // namespace rankscope::states
