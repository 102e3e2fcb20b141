// Marked phases, pauses, and MPI calls made through a wrapper. For two ranks.
#include <rankscope/rankscope.h>

#include "cases.h"

static char buffer[8][64];

static void nested(void) {
  rankscope_phase_begin("solve");
  for (int step = 0; step < 3; step++) {
    rankscope_phase_begin("halo");
    MPI_Barrier(WORLD);
    rankscope_phase_end("halo");
    MPI_Bcast(buffer, 1, MPI_CHAR, 0, WORLD);
  }
  rankscope_phase_end("solve");
  rankscope_phase_begin("halo");
  MPI_Barrier(WORLD);
  rankscope_phase_end("halo");
}

static void mismatched(void) {
  rankscope_phase_begin("outer");
  rankscope_phase_begin("inner");
  MPI_Barrier(WORLD);
  rankscope_phase_end("outer");
  MPI_Barrier(WORLD);
  rankscope_phase_end("inner");
}

// A message's size is its number, so that a wrong match shows.
static void send(int number) { MPI_Send(buffer, number, MPI_CHAR, 1, 0, WORLD); }
static void receive(int source, int tag) {
  MPI_Recv(buffer, 64, MPI_CHAR, source, tag, WORLD, MPI_STATUS_IGNORE);
}

static void pausing_sender(void) {
  MPI_Request requests[2];
  send(1);
  MPI_Isend(buffer[1], 2, MPI_CHAR, 1, 0, WORLD, &requests[0]);
  rankscope_pause();
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  send(3);
  MPI_Barrier(WORLD);
  MPI_Isend(buffer[2], 4, MPI_CHAR, 1, 0, WORLD, &requests[1]);
  rankscope_resume();
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  for (int number = 5; number <= 10; number++) send(number);
}

static void pausing_receiver(void) {
  MPI_Request requests[2];
  for (int number = 1; number <= 3; number++) receive(MPI_ANY_SOURCE, 0);
  MPI_Barrier(WORLD);
  receive(0, 0);
  MPI_Irecv(buffer[1], 64, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);  // 5
  MPI_Pcontrol(0);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
  receive(0, 0);
  MPI_Irecv(buffer[2], 64, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);  // 8
  MPI_Pcontrol(1);
  receive(0, MPI_ANY_TAG);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  receive(MPI_ANY_SOURCE, 0);
}

static void pauses(void) {
  if (rank == 0)
    pausing_sender();
  else
    pausing_receiver();
  if (rank == 1) sleep_for(0.02);
  MPI_Barrier(WORLD);  // @after_pauses
}

static void resumes(void) {
  for (int number = 1; number <= 4; number++) {
    if (number == 3) MPI_Pcontrol(1);
    if (rank == 0)
      send(number);
    else
      receive(0, 0);
    MPI_Barrier(WORLD);
  }
}

__attribute__((noipa)) static void synchronise(void) {
  MPI_Barrier(WORLD);  // @wrapper
}

__attribute__((noipa)) static void predict(void) { synchronise(); }

__attribute__((noipa)) static void correct(void) {
  for (int pass = 0; pass < 3; pass++) synchronise();
}

static void wrapped(void) {
  predict();
  correct();
}

__attribute__((noipa)) static void burn(void) {
  volatile double sum = 0;
  while (clock() < CLOCKS_PER_SEC / 3)
    for (int i = 0; i < 1000000; i++) sum += i;  // @burn
}

static void computes(void) {
  burn();
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(nested),  CASE(mismatched), CASE(pauses),
                                      CASE(resumes), CASE(wrapped),    CASE(computes)};
  rankscope_phase_begin("all");
  run_case(argc, argv, MPI_THREAD_SINGLE, cases, LENGTH(cases));
  rankscope_phase_end("all");
  return 0;
}
