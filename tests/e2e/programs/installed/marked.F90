! Marks one phase, through an installed library.
program marked
  use mpi
  use rankscope
  use rankscope_mesh
  implicit none
  integer :: error
  call MPI_Init(error)
  call rankscope_phase_begin("marked")
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call rankscope_phase_end("marked")
  call MPI_Finalize(error)
end program
