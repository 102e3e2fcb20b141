/* rankscope-mpi is rankscope under another name, so that both write and read the same index. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* After Ctrl-C, MPICH's launcher takes a process's status for 0 unless it learns of the end while some output
 * is still open. So a child outlives an interrupted process, and closes its standard error last. */
static void keep_outputs_open(void) {
  const pid_t parent = getpid();
  sigset_t awaited, before;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGINT);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  if (fork() != 0) {
    sigprocmask(SIG_SETMASK, &before, NULL);
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGRTMIN);
  int is_interrupted = 0;
  for (int number = 0; getppid() == parent && sigwait(&awaited, &number) == 0;)
    is_interrupted |= number != SIGRTMIN;
  if (sigpending(&awaited) == 0)
    is_interrupted |= sigismember(&awaited, SIGINT) | sigismember(&awaited, SIGTERM);
  if (is_interrupted) {
    for (int descriptor = 0; descriptor < 1024; ++descriptor)
      if (descriptor != STDERR_FILENO) close(descriptor);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
  }
  _exit(0);
}

int main(int argc, char** argv) {
  (void)argc;
  char path[PATH_MAX + sizeof "/rankscope"] = "";
  char* last_slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
  if (last_slash != NULL) {
    memcpy(last_slash, "/rankscope", sizeof "/rankscope");
    argv[0] = "rankscope-mpi";
    keep_outputs_open();
    execv(path, argv);
  }
  fprintf(stderr, "error: cannot run %s: %s\n", path, strerror(errno));
  return 2;
}
