! Variables of every kind, whose values follow from the step.
module state
  implicit none
  type :: patch
    integer :: level = 2
    real, allocatable :: mass(:)
  end type
  double precision, allocatable :: u(:, :), never(:)
  type(patch) :: patches(2)
  character(12) :: scheme = 'euler'
  complex :: wave = (1.5, -2.5)
  procedure(relax), pointer :: not_inlined
contains
  subroutine relax(n, field, residual)
    integer, intent(in) :: n
    double precision, intent(in) :: field(:, :)
    double precision, intent(out) :: residual
    residual = n * field(2, 2)
  end subroutine
end module

program variables
  use mpi
  use state
  implicit none
  integer :: step, error, calls
  double precision :: residual
  common /counts/ calls

  not_inlined => relax
  call MPI_Init(error)
  allocate (u(-1:2, 3), patches(2)%mass(4))
  patches(2)%mass = [1, 2, 3, 4]
  u = 0
  do step = 1, 3
    calls = 10 * step
    u(0, 2) = step / 4d0
    call not_inlined(step, u, residual)
    print *, step, &  ! @first
      ! a comment within it
      residual, &  ! @middle
      calls  ! @last
    calls = 0  ! gfortran gives the loop's last line to other code as well
  end do
  call MPI_Finalize(error)
end program
