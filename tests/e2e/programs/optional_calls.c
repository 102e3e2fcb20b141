// Uses a function of MPI 4 only if the library has it, as one binary for many MPIs does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

// A plug-in is loaded only after MPI has started.
#ifdef PLUGIN
#define report report_from_plugin
#endif

extern int MPI_Allreduce_c(void) __attribute__((weak));
extern int MPI_Allreduce(void) __attribute__((weak));
int MPI_Init(int*, char***);
int MPI_Finalize(void);

void report(void) {
  printf("%d %d %d\n", MPI_Allreduce != NULL, MPI_Allreduce_c != NULL,
         dlsym(RTLD_DEFAULT, "MPI_Allreduce_c") != NULL);
}

#ifndef PLUGIN
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  report();
  ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "report_from_plugin"))();
  return MPI_Finalize();
}
#endif
