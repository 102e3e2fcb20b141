// A run that is clean under a checker, with all that the recorder's threads look at: threads, files,
// libraries.
#include <dlfcn.h>
#include <pthread.h>

#include "cases.h"

static int unguarded;

static void* work(void* is_racy) {
  if (is_racy) unguarded++;
  for (int i = 0; i < 12; i++) {
    void* library = dlopen("libz.so.1", RTLD_NOW);
    FILE* file = fopen("scratch", "w");
    fputs("text", file);
    fclose(file);
    sleep_for(0.05);
    dlclose(library);
  }
  return NULL;
}

static void run(void* is_racy) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, is_racy);
  if (is_racy) unguarded++;
  for (int i = 0; i < 60; i++) {
    MPI_Barrier(WORLD);
    sleep_for(0.01);
  }
  pthread_join(thread, NULL);
}

static void clean(void) { run(NULL); }
static void racy(void) { run(&unguarded); }

MAIN(MPI_THREAD_FUNNELED, CASE(clean), CASE(racy))
