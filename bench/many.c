/* Does one thing many times on each of two ranks, so that the analyses of its trace can be timed.
 *
 *     many SHAPE COUNT
 */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

static void check(int holds, const char* what) {
  if (holds) return;
  perror(what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void* work(void* unused) {
  for (volatile int step = 0; step < 20000 * (rank + 1); ++step) continue;
  return unused;
}

/* Each step has a thread of its own. */
static void threads(int count) {
  for (int step = 0; step < count; ++step) {
    pthread_t thread;
    check(pthread_create(&thread, NULL, work, NULL) == 0, "pthread_create");
    work(NULL);
    pthread_join(thread, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

/* All are under way at once, each with a tag of its own as far as MPI is sure to have them. */
static void requests(int count) {
  MPI_Request* all = malloc(count * sizeof(MPI_Request));
  int* values = calloc(count, sizeof(int));
  for (int round = 0; round < 5; ++round) {
    const int receives = rank == round % 2;
    for (int i = 0; receives && i < count; ++i)
      MPI_Irecv(&values[i], 1, MPI_INT, 1 - rank, i % 32768, MPI_COMM_WORLD, &all[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; !receives && i < count; ++i)
      MPI_Send(&i, 1, MPI_INT, 1 - rank, i % 32768, MPI_COMM_WORLD);
    if (receives) MPI_Waitall(count, all, MPI_STATUSES_IGNORE);
  }
  free(values);
  free(all);
}

static void communicators(int count) {
  for (int step = 0; step < count; ++step) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
  }
}

static void files(int count) {
  for (int number = rank; number < count; number += 2) {
    char name[32];
    snprintf(name, sizeof name, "part-%d.dat", number);
    const int file = open(name, O_WRONLY | O_CREAT, 0600);
    check(file >= 0 && write(file, &number, sizeof number) > 0 && close(file) == 0 && unlink(name) == 0,
          name);
  }
}

/* They jump about, so that the recorder cannot fold them. */
static void reads(int count) {
  const int file = open("/proc/self/exe", O_RDONLY);
  unsigned place = rank;
  for (int number = rank; number < count; number += 2) {
    char bytes[8];
    place = place * 1103515245 + 12345;
    check(pread(file, bytes, sizeof bytes, (place >> 16) % 8192) > 0, "pread");
  }
  close(file);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(int count);
  } shapes[] = {{"threads", threads},
                {"requests", requests},
                {"communicators", communicators},
                {"files", files},
                {"reads", reads}};
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (size_t shape = 0; argc == 3 && shape < sizeof shapes / sizeof shapes[0]; ++shape)
    if (strcmp(argv[1], shapes[shape].name) == 0) {
      shapes[shape].run((int)strtol(argv[2], NULL, 10));
      return MPI_Finalize();
    }
  fputs("usage: many threads|requests|communicators|files|reads COUNT\n", stderr);
  return MPI_Abort(MPI_COMM_WORLD, 2);
}
