! The same as states_face.cpp, through the Fortran face.
program states_face
  use mpi
  use rankscope
  implicit none
  integer :: error, step
  character(16) :: padded = "meet"

  call rankscope_phase_begin("all")
  call rankscope_state("job", "start")
  call MPI_Init(error)
  call rankscope_entity_state("queue", "job", "full")
  do step = 1, 3
    call rankscope_state("job", padded)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call rankscope_state("job", "work")
  end do
  call MPI_Finalize(error)
  call rankscope_entity("cleaner")
  call rankscope_state("job", "stop")
  call rankscope_phase_end("all")
end program
