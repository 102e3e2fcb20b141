// Calls MPI until it is killed, and counts its calls in the mapped file "counter.RANK".
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

static volatile struct {
  int64_t begun;
  int64_t completed;
  int64_t tenth;           // of a second, since the start
  int64_t history[10000];  // `completed` in each tenth
}* counter;

#define COUNTED(call) (counter->begun++, call, counter->completed++)

static void map_counter(void) {
  char name[32];
  sprintf(name, "counter.%d", rank);
  const int file = open(name, O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, sizeof *counter) == 0);
  counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(counter != MAP_FAILED);
  counter->begun = counter->completed = 1;  // MPI_Init_thread
}

static void step(int tag) {
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  int in, out = 0, found;
  MPI_Request receive, send;
  COUNTED(MPI_Irecv(&in, 1, MPI_INT, previous, tag, WORLD, &receive));
  for (int i = 0; i < tag % 7; i++) COUNTED(MPI_Iprobe(previous, 30000, WORLD, &found, MPI_STATUS_IGNORE));
  COUNTED(MPI_Isend(&out, 1, MPI_INT, next, tag, WORLD, &send));
  for (found = 0; !found;) COUNTED(MPI_Test(&receive, &found, MPI_STATUS_IGNORE));
  COUNTED(MPI_Wait(&send, MPI_STATUS_IGNORE));
  COUNTED(MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD));
}

static void run(double pause) {
  map_counter();
  const double start = now();
  for (int i = 0;; i = (i + 1) % 30000) {
    step(i);
    const int64_t tenth = (int64_t)(10 * (now() - start));
    CHECK(tenth < LENGTH(counter->history));
    counter->history[tenth] = counter->completed;
    counter->tenth = tenth;
    if (pause > 0) sleep_for(pause);
  }
}

static void fast(void) { run(0); }

// Too slow to fill the ring, so only the recorder's timer brings its calls to the log.
static void slow(void) { run(0.01); }

MAIN(MPI_THREAD_SINGLE, CASE(fast), CASE(slow))
