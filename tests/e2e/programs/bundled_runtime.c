// A library with an OpenMP runtime of its own, as in a Python package.
#include <omp.h>

/// 1 + 2 if its calls all reach the same runtime.
int sum_of_threads(void) {
  int sum = 0;
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
#pragma omp critical
    sum += omp_get_thread_num() + 1;
  }
  return sum;
}

/// `dlopen` holds the loader's lock meanwhile.
__attribute__((constructor)) static void at_load(void) {
  if (sum_of_threads() != 3) __builtin_trap();
}
