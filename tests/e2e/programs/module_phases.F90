! The Fortran face of the phase API.
program module_phases
  use mpi
  use rankscope
  implicit none
  character(16) :: padded = "halo"
  integer :: step, error

  call MPI_Init(error)
  call rankscope_phase_begin("solve")
  do step = 1, 3
    call rankscope_phase_begin(padded)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call rankscope_phase_end("halo")
  end do
  call rankscope_pause()
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call rankscope_resume()
  call rankscope_phase_end("solve")
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  print *, "done"
end program
