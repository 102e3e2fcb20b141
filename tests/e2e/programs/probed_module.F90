! A procedure in a module, which is called five times.
module solver
  implicit none
contains
  subroutine relax(step)
    integer, intent(in) :: step
    print *, step, sqrt(real(step)) ! @print
  end subroutine
end module

program probed
  use mpi
  use solver
  implicit none
  integer :: step, error
  call MPI_Init(error)
  do step = 1, 5
    call relax(step)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! @barrier
  end do
  call MPI_Finalize(error)
end program
