// Error handlers that leave MPI by an exception or a longjmp, on two ranks.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <csetjmp>

#include "cases.h"

namespace {

std::jmp_buf landing;

void handle_with(MPI_Comm_errhandler_function* function) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(function, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
}

void send_to_nobody() { MPI_Send(&rank, 1, MPI_INT, size, 0, WORLD); }

// The larger frame puts the next call deeper in the stack than the one that was abandoned.
[[gnu::noinline]] void exchange() {
  int values[1024] = {};
  MPI_Sendrecv_replace(values, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

void throw_code(MPI_Comm*, int* code, ...) { throw *code; }
void jump(MPI_Comm*, int*, ...) { std::longjmp(landing, 1); }

void throws() {
  handle_with(throw_code);
  for (int i = 0; i < 20; i++) {
    try {
      send_to_nobody();
      CHECK(false);
    } catch (int) {
      exchange();
    }
  }
}

void jumps() {
  handle_with(jump);
  for (volatile int i = 0; i < 20; i = i + 1) {
    if (setjmp(landing) == 0) send_to_nobody();
    exchange();
  }
}

// Each receive is too small for its message, so the call that completes it throws.
void throws_in_waits() {
  handle_with(throw_code);
  int values[2] = {};
  for (int i = 0; i < 20 && rank == 1; i++) MPI_Send(values, 2, MPI_INT, 0, 0, WORLD);
  for (int i = 0; i < 20 && rank == 0; i++) {
    try {
      MPI_Request request;
      MPI_Irecv(values, 1, MPI_INT, 1, 0, WORLD, &request);
      for (int done = 0; i % 2 == 0 && !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      CHECK(false);
    } catch (int) {
      continue;
    }
  }
}

}  // namespace

MAIN(MPI_THREAD_SINGLE, CASE(throws), CASE(jumps), CASE(throws_in_waits))
