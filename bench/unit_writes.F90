! Times 4 KiB writes to a Fortran unit, as its library buffers them and with a flush after each. Batches take
! turns on a file that the recorder leaves out, for its name, and on one that it records.
program unit_writes
  use mpi
  implicit none
  integer :: error, round, rounds
  character(16) :: argument
  call MPI_Init(error)
  call get_command_argument(1, argument)
  read (argument, *) rounds
  do round = 1, rounds
    print *, 'unit plain', batch('written.so', .false.)
    print *, 'unit recorded', batch('written.dat', .false.)
    print *, 'flushed plain', batch('written.so', .true.)
    print *, 'flushed recorded', batch('written.dat', .true.)
  end do
  call MPI_Finalize(error)
contains
  double precision function batch(path, flushes)
    character(*), intent(in) :: path
    logical, intent(in) :: flushes
    integer, parameter :: writes = 256
    integer, save :: values(1024) = 0
    integer :: i
    open (10, file=path, access='stream', status='new')
    batch = MPI_Wtime()
    do i = 1, writes
      write (10) values
      if (flushes) flush (10)
    end do
    flush (10)
    batch = (MPI_Wtime() - batch)*1d9/writes
    close (10, status='delete')
  end function
end program
