// The main program of a communication benchmark: PROGRAM CALLS [--paired]
//
// Each rank makes CALLS calls to MPI, rounded up to whole blocks, and prints one line of JSON.
//
// Latency between two cores can drift, from run to run and within a run, by more than a tracer adds. With
// --paired, each block is therefore repeated at once through the MPI library's own entry points, which no
// preloaded tracer sees. Both halves meet the same drift, and their difference is the tracer's cost.
#pragma once

#include <mpi.h>

typedef struct {
  __typeof__(MPI_Send)* send;
  __typeof__(MPI_Recv)* recv;
  __typeof__(MPI_Isend)* isend;
  __typeof__(MPI_Irecv)* irecv;
  __typeof__(MPI_Waitall)* waitall;
} Mpi;

typedef struct {
  int calls_per_step;
  void (*step)(const Mpi* mpi, int rank, int ranks);
} Workload;

int run_workload(int argc, char** argv, Workload workload);
