/* rankscope-mpi is rankscope under another name, so that both write and read the same index. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  (void)argc;
  char path[PATH_MAX + sizeof "/rankscope"] = "";
  char* last_slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
  if (last_slash != NULL) {
    memcpy(last_slash, "/rankscope", sizeof "/rankscope");
    argv[0] = "rankscope-mpi";
    execv(path, argv);
  }
  fprintf(stderr, "error: cannot run %s: %s\n", path, strerror(errno));
  return 2;
}
