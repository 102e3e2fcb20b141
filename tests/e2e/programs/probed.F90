! Known numbers of hits and bytes, for probes to count.
program probed
  use mpi
  use rankscope
  implicit none
  integer :: error, step, unit, count
  real(8) :: field(1000) = 1

  call MPI_Init(error)
  open(newunit=unit, file="field.out", access="stream")
  do step = 1, 3
    call rankscope_probe_begin("step", [rankscope_value("step", step), rankscope_value("scheme", "euler")])
    write(unit) field(:100 * step)  ! @first
    flush(unit)  ! @last
    call rankscope_probe_end("step", [rankscope_value("time", step / 4d0)])
    call MPI_Allreduce(step, count, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)  ! @sum
  end do
  call MPI_Finalize(error)
end program
