// Finds the periods in a spectrum. Without memory, power only falls with frequency. So a peak must stand
// above both the frequencies below it and a memoryless series with the same holding times, by more than
// chance.
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/statistics.hpp"
#include "features/states/spectrum.hpp"

namespace rankscope::states {
namespace {

/// Logarithms of likelihood ratios, set for the thousands of bands that are tried. A chain with several time
/// scales can outdo the memoryless series by any amount, so that evidence counts only up to a limit.
constexpr double evidence_in_all = 14, least_over_memoryless = 5, most_over_memoryless = 8;
/// Peaks whose frequencies differ by less than this share are one.
constexpr double same_peak = 0.15;

double band_power(const Spectrum::Level& level, size_t centre, size_t reach) {
  const std::span band = std::span(level.power).subspan(centre - reach, 2 * reach + 1);
  return std::accumulate(band.begin(), band.end(), 0.0);
}

bool stands_out(const Spectrum& spectrum, const Spectrum::Level& level, size_t centre, size_t reach) {
  if (centre < 2 * (reach + 4)) return false;
  const std::vector<double> below(&level.power[centre / 2], &level.power[centre - reach - 1]);
  const double median = quantile(below, 0.5, std::greater());
  // Under a Hann window every second bin is independent, and a median has half the worth of a mean.
  const double in_band = level.stretches * (static_cast<double>(reach) + 0.5);
  const double in_floor = level.stretches * static_cast<double>(below.size()) / 4;
  const double mean = band_power(level, centre, reach) / static_cast<double>(2 * reach + 1);
  const double over_floor = mean / std::max(median / (1 - 1 / (3 * level.stretches)), 1e-30);
  const double angle =
      2 * std::numbers::pi * level.hertz_a_bin * static_cast<double>(centre) * spectrum.memoryless_time;
  const double over_memoryless =
      mean * (1 + angle * angle) / (4 * spectrum.memoryless_time * level.hertz_a_bin);
  const double both = in_band + in_floor;
  if (over_floor < 2.5 || over_memoryless < 1.5) return false;
  const double against_floor =
      both * std::log((in_band * over_floor + in_floor) / both) - in_band * std::log(over_floor);
  const double against_memoryless = in_band * (over_memoryless - 1 - std::log(over_memoryless));
  return against_memoryless > least_over_memoryless &&
         against_floor + std::min(against_memoryless, most_over_memoryless) > evidence_in_all;
}

/// Moves the band to where it holds most. Its centre of power is then exact, between bins, for a pure tone.
/// Nothing if the band lies on the flank of a peak that is further off.
std::optional<Peak> centred_peak(const Spectrum::Level& level, size_t centre, size_t reach) {
  const size_t start = centre, furthest = 2 * reach;
  for (size_t bin = start - furthest; bin <= start + furthest; ++bin)
    if (band_power(level, bin, reach) > band_power(level, centre, reach)) centre = bin;
  if (centre == start - furthest || centre == start + furthest) return std::nullopt;
  double moment = 0;
  for (size_t bin = centre - reach; bin <= centre + reach; ++bin)
    moment += static_cast<double>(bin) * level.power[bin];
  const double power = band_power(level, centre, reach);
  return Peak{moment / power * level.hertz_a_bin, power};
}

bool has_peak_near(const std::vector<Peak>& peaks, const Peak& peak) {
  return std::ranges::any_of(
      peaks, [&](const Peak& other) { return std::abs(peak.hertz / other.hertz - 1) < same_peak; });
}

/// A period that drifts gives a broad peak, so bands of several widths are tried.
std::vector<Peak> spectral_peaks(const Spectrum& spectrum) {
  std::vector<Peak> found;
  for (const Spectrum::Level& level : spectrum.levels)
    for (size_t bin = level.first_bin; bin < Spectrum::end_bin; ++bin)
      for (const size_t reach : {size_t{1}, bin / 25 + 1, bin / 10 + 1})
        if (stands_out(spectrum, level, bin, reach))
          if (const auto peak = centred_peak(level, bin, std::max<size_t>(2, reach))) found.push_back(*peak);
  std::ranges::stable_sort(found, std::greater(), &Peak::power);
  std::vector<Peak> peaks;
  for (const Peak& peak : found) {
    if (!has_peak_near(peaks, peak)) peaks.push_back(peak);
  }
  return peaks;
}

/// A run of few periods has too few bins to judge a peak by. But it matches itself when shifted by one
/// period.
std::optional<Peak> self_match(const Spectrum& spectrum) {
  constexpr double unlike = 0.1, alike = 0.75;
  constexpr ptrdiff_t shortest_lag = 64, longest_lag = Spectrum::samples * 2 / 5;
  const std::vector<double>& all = spectrum.correlation;
  const auto fallen = std::ranges::find_if(all, [](double match) { return match < unlike; });
  const auto risen = std::find_if(fallen, all.end(), [](double match) { return match > alike; });
  const auto best =
      std::max_element(risen, std::find_if(risen, all.end(), [](double match) { return match < alike / 2; }));
  const ptrdiff_t lag = best - all.begin();
  if (lag < shortest_lag || lag > longest_lag) return std::nullopt;
  return Peak{spectrum.levels[0].hertz_a_bin * Spectrum::samples / static_cast<double>(lag),
              std::min(1.0, *best)};
}

/// A fundamental and its harmonics.
struct PeakFamily {
  Peak base;
  double highest = 0, power = 0;

  /// A faint peak does not claim a strong one, nor a slow one any strong one that happens to divide it.
  bool claims(const Peak& peak) const {
    const double multiple = peak.hertz / base.hertz;
    // Brief pulses have a long comb of harmonics, of which one band holds several.
    if (highest > 1.5 * base.hertz && multiple > 3 && peak.hertz < 2.5 * highest && peak.power < 3 * power)
      return true;
    return std::abs(multiple - std::round(multiple)) < std::min(0.25, 0.04 * multiple) &&
           peak.power < base.power * (multiple < 8.5 ? 30 : 1.5);
  }
};

}  // namespace

std::vector<Peak> find_periods(const Spectrum& spectrum) {
  std::vector<Peak> peaks = spectral_peaks(spectrum);
  if (const std::optional<Peak> match = self_match(spectrum); match && !has_peak_near(peaks, *match)) {
    // Its power includes its harmonics, which lie too close together here to be told apart.
    const PeakFamily family{*match, 8 * match->hertz, match->power / 8};
    std::erase_if(peaks, [&](const Peak& peak) { return family.claims(peak); });
    peaks.push_back(*match);
  }
  std::ranges::sort(peaks, {}, &Peak::hertz);
  std::vector<PeakFamily> families;
  for (const Peak& peak : peaks) {
    auto family = std::ranges::find_if(families, [&](const PeakFamily& lower) { return lower.claims(peak); });
    if (family == families.end()) family = families.insert(family, {peak});
    family->highest = peak.hertz;
    family->power += peak.power;
  }
  std::ranges::stable_sort(families, std::greater(), &PeakFamily::power);
  std::vector<Peak> periods;
  for (const PeakFamily& family : families)
    if (family.power >= families[0].power / 5)
      periods.push_back({family.base.hertz, std::min(1.0, family.power)});
  return periods;
}

}  // namespace rankscope::states
