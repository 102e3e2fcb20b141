// The quickest of many blocks of empty parallel regions, and of uncontended locks, in ns for one.
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

enum { blocks = 400, per_block = 500 };

int main(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  double region = 1, lock = 1;
  for (int block = 0; block < blocks; block++) {
    const double start = omp_get_wtime();
    for (int i = 0; i < per_block; i++) {
#pragma omp parallel
      __asm__ volatile("");
    }
    const double middle = omp_get_wtime();
    for (int i = 0; i < per_block; i++) {
      pthread_mutex_lock(&mutex);
      pthread_mutex_unlock(&mutex);
    }
    const double end = omp_get_wtime();
    if (middle - start < region) region = middle - start;
    if (end - middle < lock) lock = end - middle;
  }
  printf("%.1f %.2f\n", 1e9 * region / per_block, 1e9 * lock / per_block);
  return 0;
}
