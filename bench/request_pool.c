// request_pool waitany|testsome REQUESTS: a rank keeps that many receives posted, and answers one at a time
// by a send to itself. Blocks of such steps take turns: past the recorder, and through it. Prints the seconds
// of each.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  __typeof__(MPI_Irecv)* irecv;
  __typeof__(MPI_Send)* send;
  __typeof__(MPI_Waitany)* waitany;
  __typeof__(MPI_Testsome)* testsome;
  MPI_Comm comm;
  MPI_Request* requests;
  double seconds;
} Side;

static int count, inbox, outbox, *indices;

static void post(Side* side, int place) {
  side->irecv(&inbox, 1, MPI_INT, 0, 0, side->comm, &side->requests[place]);
}

static void fill(Side* side) {
  MPI_Comm_dup(MPI_COMM_SELF, &side->comm);
  side->requests = calloc(count, sizeof(MPI_Request));
  for (int place = 0; place < count; ++place) post(side, place);
}

static void step(Side* side, int polls) {
  int done = 0;
  if (polls) side->testsome(count, side->requests, &done, indices, MPI_STATUSES_IGNORE);
  side->send(&outbox, 1, MPI_INT, 0, 0, side->comm);
  while (polls && done == 0) side->testsome(count, side->requests, &done, indices, MPI_STATUSES_IGNORE);
  if (!polls) side->waitany(count, side->requests, indices, MPI_STATUS_IGNORE);
  post(side, indices[0]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int polls = strcmp(argv[1], "testsome") == 0;
  count = (int)strtol(argv[2], NULL, 10);
  indices = calloc(count, sizeof(int));
  Dl_info info;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &info);
  void* library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  Side plain = {0}, recorded = {MPI_Irecv, MPI_Send, MPI_Waitany, MPI_Testsome};
  *(void**)&plain.irecv = dlsym(library, "PMPI_Irecv");
  *(void**)&plain.send = dlsym(library, "PMPI_Send");
  *(void**)&plain.waitany = dlsym(library, "PMPI_Waitany");
  *(void**)&plain.testsome = dlsym(library, "PMPI_Testsome");
  Side* sides[] = {&plain, &recorded};
  for (int side = 0; side < 2; ++side) fill(sides[side]);
  enum { block = 200 };  // once round the array in all
  for (int turn = 0; turn < 2 * count / block; ++turn) {
    const double began = MPI_Wtime();
    for (int i = 0; i < block; ++i) step(sides[turn % 2], polls);
    sides[turn % 2]->seconds += MPI_Wtime() - began;
  }
  printf("%f %f\n", plain.seconds, recorded.seconds);
  return MPI_Finalize();
}
