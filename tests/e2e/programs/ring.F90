! The calls of ring.c, in any of the three bindings.
program ring
#include "binding.inc"
  integer :: rank, other, e
  integer, asynchronous :: mine(4), theirs(4)
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Comm) :: copy

  e = MPI_SUCCESS
  if (e == MPI_SUCCESS) call MPI_Init(e)  ! @init
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  other = 1 - rank
  mine = rank + 1

  if (rank == 0) then
    call MPI_Send(mine, 3, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, e)  ! @send
  else
    call MPI_Recv(theirs, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)  ! @recv
  end if
  call MPI_Irecv(theirs, 4, MPI_INTEGER, other, 8, MPI_COMM_WORLD, requests(1), e)  ! @irecv
  call MPI_Isend(mine, 4, MPI_INTEGER, other, 8, MPI_COMM_WORLD, requests(2), e)  ! @isend
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)  ! @waitall
  call MPI_Bcast(theirs, 2, MPI_INTEGER, 1, MPI_COMM_WORLD, e)  ! @bcast
  call MPI_Allreduce(MPI_IN_PLACE, mine, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)  ! @allreduce
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)  ! @dup
  if (e == MPI_SUCCESS) call MPI_Barrier(copy, e)  ! @barrier
  if (e == MPI_SUCCESS) call MPI_Finalize(e)  ! @finalize

  print '(a, i0, a, i0, 1x, i0)', 'rank ', rank, ' has ', mine(1), theirs(1)
end program
