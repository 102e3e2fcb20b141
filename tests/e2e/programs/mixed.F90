! Fortran that calls C (library.c), and broadcasts from MPI_BOTTOM.
program mixed
#include "binding.inc"
  interface
    subroutine library_barrier() bind(c)
    end subroutine
  end interface
  integer :: rank, e
  integer, volatile :: payload
  integer(MPI_ADDRESS_KIND) :: address(1)
  HANDLE(MPI_Datatype) :: absolute

  e = MPI_SUCCESS
  if (e == MPI_SUCCESS) call MPI_Init(e)  ! @init
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call library_barrier()

  payload = 42 + rank
  call MPI_Get_address(payload, address(1), e)
  call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
  call MPI_Type_commit(absolute, e)
  call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, e)  ! @bcast
  if (payload /= 42) stop 70

  if (e == MPI_SUCCESS) call MPI_Finalize(e)  ! @finalize
  print '(a, i0)', 'received ', payload
end program
