// The physics of the front example, which knows nothing of meshes or MPI. An ignition front spreads from a
// corner of the unit square or cube. It heats a mixture of fuels, which burn and give off more heat.
#ifndef FRONT_FLAME_H
#define FRONT_FLAME_H

#include <math.h>

enum { fuels = 8, calm_substeps = 100, stiff_substeps = 4000 };

typedef struct {
  double temperature;
  double fuel[fuels];
} Mixture;

static inline Mixture cold_mixture(void) {
  Mixture mixture = {.temperature = 0.1};
  for (int i = 0; i < fuels; ++i) mixture.fuel[i] = 1.0 / fuels;
  return mixture;
}

static inline void add_share(Mixture* sum, const Mixture* part, double share) {
  sum->temperature += share * part->temperature;
  for (int i = 0; i < fuels; ++i) sum->fuel[i] += share * part->fuel[i];
}

static inline double fuel_left(const Mixture* mixture) {
  double sum = 0;
  for (int i = 0; i < fuels; ++i) sum += mixture->fuel[i];
  return sum;
}

// `progress` runs from 0 to 1. The third coordinate is 0 in two dimensions.
static inline double distance_to_front(const double point[3], double progress) {
  double radius = sqrt(point[0] * point[0] + point[1] * point[1] + point[2] * point[2]);
  return fabs(radius - (0.35 + 0.6 * progress));
}

// 1 on the front, and falling to 0 away from it.
static inline double ignition(double distance) {
  const double thickness = 0.06;
  return exp(-(distance * distance) / (thickness * thickness));
}

// The reaction is stiff near the front, and needs shorter steps there. This is why costs vary.
static inline int substeps_for(double ignition) { return calm_substeps + (int)(stiff_substeps * ignition); }

// Arrhenius kinetics, by forward Euler. Each fuel burns more slowly than the one before.
static inline void react(Mixture* mixture, double ignition, double duration) {
  int substeps = substeps_for(ignition);
  double dt = duration / substeps;
  for (int substep = 0; substep < substeps; ++substep) {
    double rate = 80 * exp(-1 / mixture->temperature);
    double heat = 8 * ignition * dt;
    for (int i = 0; i < fuels; ++i, rate *= 0.7) {
      double burnt = rate * dt * mixture->fuel[i];
      mixture->fuel[i] -= burnt;
      heat += burnt;
    }
    mixture->temperature += heat;
  }
}

#endif
