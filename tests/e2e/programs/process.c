// What a rank may do to its own process, on two ranks.
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

static char first_line[256];

__attribute__((constructor)) static void read_before_main(void) {
  FILE* file = fopen("/proc/self/status", "r");
  CHECK(file != NULL && fgets(first_line, sizeof first_line, file) != NULL);
  fclose(file);
}

static void exchange(void) {
  int value = rank;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);  // @exchange
  CHECK(value == 1 - rank);
}

static void constructor(void) {
  fputs(first_line, stdout);
  exchange();
}

static void children(void) {
  exchange();
  CHECK(WEXITSTATUS(system("echo from system; exit 3")) == 3);

  char line[64];
  FILE* pipe = popen("echo from popen", "r");
  CHECK(pipe != NULL && fgets(line, sizeof line, pipe) != NULL && pclose(pipe) == 0);
  CHECK(strcmp(line, "from popen\n") == 0);
  exchange();

  // The child leaves through exit, which runs the handlers and destructors that it inherited.
  const pid_t child = fork();
  if (child == 0) exit(5);
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
  exchange();
}

// Enough calls, all different, to make the recorder write its log many times.
static void keeps_errno(void) {
  int changes = 0;
  for (int i = 0; i < 200000; i++) {
    errno = EDOM;
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, i % 30000, WORLD);
    changes += errno != EDOM;
  }
  printf("errno changed %d times\n", changes);
}

static int on_delete(MPI_Comm comm, int key, void* value, void* state) {
  return MPI_Barrier(WORLD);  // @callback
}

static void callback(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

// Once rank 1 has the last message, rank 0 is certainly inside the call that never returns.
static void hang(void) {
  for (int i = 0; i < 10; i++) exchange();
  int value = 0;
  if (rank == 0) {
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1, 1, 1, 2, WORLD, MPI_STATUS_IGNORE);  // @hang
  } else {
    MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    puts("hanging");
    fflush(stdout);
    sleep_for(60);
    exit(70);
  }
}

MAIN(MPI_THREAD_SINGLE, CASE(constructor), CASE(children), CASE(keeps_errno), CASE(callback), CASE(hang))
