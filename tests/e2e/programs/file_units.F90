! Writes a file through a Fortran unit, in one piece that is larger than the unit's buffer.
program file_units
  use mpi
  implicit none
  integer :: error
  integer, save :: values(100000) = 0
  call MPI_Init(error)
  open (10, file='unit.dat', access='stream')
  write (10) values ! @write
  close (10)
  call MPI_Finalize(error)
end program
