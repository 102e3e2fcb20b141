// Counts what the main thread takes from the heap while it calls MPI from a thousand new places.
#include "cases.h"

void* __libc_malloc(size_t size);                // NOLINT
void* __libc_calloc(size_t count, size_t size);  // NOLINT
void* __libc_realloc(void* block, size_t size);  // NOLINT

static _Thread_local volatile int taken;

void* malloc(size_t size) {
  ++taken;
  return __libc_malloc(size);
}

void* calloc(size_t nmemb, size_t size) {
  ++taken;
  return __libc_calloc(nmemb, size);
}

void* realloc(void* ptr, size_t size) {
  ++taken;
  return __libc_realloc(ptr, size);
}

#define TEN(code) code code code code code code code code code code

static void new_sites(void) {
  MPI_Barrier(MPI_COMM_SELF);
  const int before = taken;
  TEN(TEN(TEN(MPI_Barrier(MPI_COMM_SELF);)))
  printf("%d blocks\n", taken - before);
}

MAIN(MPI_THREAD_SINGLE, CASE(new_sites))
