// Calls MPI from the program, from an inlined function, from a linked library, and from one that it opens
// and closes again (the second argument).
#include <dlfcn.h>

#include "cases.h"

void library_barrier(void);

static const char* plugin_path;

static inline __attribute__((always_inline)) void inlined_barrier(void) {
  MPI_Barrier(WORLD);  // @inlined
}

static void call_plugin(void) {
  void* plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != NULL);
  void (*barrier)(void) = (void (*)(void))dlsym(plugin, "plugin_barrier");
  barrier();
  dlclose(plugin);
}

static __attribute__((noinline)) void barriers(void) {
  MPI_Barrier(WORLD);  // @program
  inlined_barrier();
  library_barrier();
  call_plugin();
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(barriers)};
  plugin_path = argv[2];
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, LENGTH(cases));
}
