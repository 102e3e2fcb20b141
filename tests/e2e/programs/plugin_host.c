// Links no MPI. With "handle LIBMPI" it opens MPI privately and takes functions from the handle; with
// "plugin LIBRARY" it opens a library that links MPI, and runs that library's main.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

static int use_handle(void* library) {
#ifdef OPEN_MPI
  MPI_Comm world = dlsym(library, "ompi_mpi_comm_world");
#else
  MPI_Comm world = MPI_COMM_WORLD;
#endif
  FUNCTION(library, MPI_Init)(NULL, NULL);   // @init
  FUNCTION(library, MPI_Barrier)(world);     // @barrier
  return FUNCTION(library, MPI_Finalize)();  // @finalize
}

int main(int argc, char** argv) {
  void* library = argc == 3 ? dlopen(argv[2], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) return 70;
  const int status = strcmp(argv[1], "handle") == 0 ? use_handle(library) : FUNCTION(library, main)(1, argv);
  printf("Open MPI %s, MPICH %s\n", dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "absent",
         dlopen("libmpich.so.12", RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "absent");
  return status;
}
