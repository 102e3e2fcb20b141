// With PLUGIN, a solver. Otherwise its host, which opens it with RTLD_DEEPBIND, and gets at it by `dlsym` or
// by what its constructor has left in the environment.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "cases.h"

#ifdef PLUGIN
void solve(void) {
  MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, WORLD);  // @allreduce
}

__attribute__((constructor)) static void announce(void) {
  char address[32];
  snprintf(address, sizeof address, "%p", (void*)solve);
  setenv("SOLVER", address, 1);
}
#else
static void solve_twice(int binding, int by_name) {
  for (int round = 0; round < 2; round++) {
    void* plugin = dlopen(getenv("PLUGIN"), binding | RTLD_DEEPBIND);
    CHECK(plugin != NULL);
    ((void (*)(void))(by_name ? dlsym(plugin, "solve") : (void*)strtoull(getenv("SOLVER"), NULL, 16)))();
    dlclose(plugin);
  }
}

static void now_bound(void) { solve_twice(RTLD_NOW, 1); }
static void lazily_bound(void) { solve_twice(RTLD_LAZY, 1); }
static void self_announced(void) { solve_twice(RTLD_LAZY, 0); }

MAIN(MPI_THREAD_SINGLE, CASE(now_bound), CASE(lazily_bound), CASE(self_announced))
#endif
