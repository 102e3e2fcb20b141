// Preloaded, it puts the wall and monotonic clocks 5 s ahead and makes them run fast by 100 ppm.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int clock_gettime(clockid_t clock, struct timespec* time) {
  static int (*real)(clockid_t, struct timespec*);
  static int64_t first[2];
  if (real == NULL) real = dlsym(RTLD_NEXT, "clock_gettime");
  const int code = real(clock, time);
  if (code != 0 || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)) return code;
  int64_t now = time->tv_sec * 1000000000 + time->tv_nsec;
  if (first[clock] == 0) first[clock] = now;
  now += 5000000000 + (now - first[clock]) / 10000;
  *time = (struct timespec){now / 1000000000, now % 1000000000};
  return 0;
}
