// Timed sleep stands in for work in these examples, so that many threads or ranks can be busy on few cores.
#pragma once

#include <math.h>
#include <stdlib.h>
#include <time.h>

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/// For a time between half of the mean and one and a half times it.
static inline void work_for_about(double mean_seconds, unsigned short random[3]) {
  double whole = 0;
  double part = modf(mean_seconds * (0.5 + erand48(random)), &whole);
  nanosleep(&(struct timespec){(time_t)whole, (long)(1e9 * part)}, NULL);
}

/// 0 unless the text is a number above 0.
static inline double positive_number(const char* text) {
  char* end = NULL;
  double number = strtod(text, &end);
  return *end == '\0' && isfinite(number) && number > 0 ? number : 0;
}
