// Two ranks wait for each other, and rank 0 has a thread that has made no MPI call. It ends the wait once the
// file "go" exists. The words of the argument say when that thread starts and what it does meanwhile.
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char* words;
static int rank;
static sem_t never;
static _Atomic int gives_up;

static int has(const char* word) { return strstr(words, word) != NULL; }

static void* rescue(void* unused) {
  if (has("parked")) sem_wait(&never);
  while (access("go", F_OK) != 0)
    has("timed") ? sem_timedwait(&never, &(struct timespec){time(NULL) + 1}) : usleep(100000);
  if (rank == 0 && !has("funneled")) MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  gives_up = 1;
  return unused;
}

int main(int argc, char** argv) {
  pthread_t thread;
  int provided;
  words = argv[1];
  sem_init(&never, 0, 0);
  if (has("early")) pthread_create(&thread, NULL, rescue, NULL);
  MPI_Init_thread(&argc, &argv, has("funneled") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!has("early") && rank == 0) pthread_create(&thread, NULL, rescue, NULL);
  if (has("polls") && rank == 0) {
    for (int found = 0; !found && !gives_up;) MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  if (has("early") || rank == 0) pthread_join(thread, NULL);
  return MPI_Finalize();
}
