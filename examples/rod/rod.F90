! Heat in a rod of blocks, of which those near the left end need more sub-steps. Each block is an element.
program rod
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use rankscope_mesh
  implicit none
  integer, parameter :: blocks_each = 16, points = 2000, steps = 20
  real(real64) :: heat(0:points * blocks_each + 1), width
  integer(int64) :: first, total, id
  integer(int64), allocatable :: beside(:)
  integer :: rank, ranks, left, right, step, k, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  left = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  right = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
  first = rank * blocks_each
  total = ranks * blocks_each
  width = 1d0 / total
  heat = 1
  if (rank == 0) heat(0) = 2

  do id = first, first + blocks_each - 1
    call rankscope_mesh_element(id, [(id + 0.5d0) * width, 0d0], [width, width], 8_int64 * points)
    beside = pack([id - 1, id + 1], [id > 0, id < total - 1])
    call rankscope_mesh_neighbours(id, beside, spread(8_int64, 1, size(beside)))
  end do

  do step = 1, steps
    call shift(heat(1), left, heat(points * blocks_each + 1), right)
    call shift(heat(points * blocks_each), right, heat(0), left)
    do k = 0, blocks_each - 1
      id = first + k
      call rankscope_mesh_begin()
      call smooth(heat(k * points:(k + 1) * points + 1), merge(16, 2, id < total / 4))
      call rankscope_mesh_end(id)
    end do
    call rankscope_mesh_step()
  end do

  if (rank == 0) print '(a, f8.6)', 'heat near the left end: ', heat(10)
  call MPI_Finalize(error)

contains

  subroutine shift(sent, to, received, from)
    real(real64), intent(in) :: sent
    real(real64), intent(inout) :: received
    integer, intent(in) :: to, from
    call MPI_Sendrecv(sent, 1, MPI_DOUBLE_PRECISION, to, 0, received, 1, MPI_DOUBLE_PRECISION, from, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine

  subroutine smooth(u, times)
    real(real64), intent(inout) :: u(0:points + 1)
    integer, intent(in) :: times
    integer :: i
    do i = 1, times
      u(1:points) = (u(0:points - 1) + 2 * u(1:points) + u(2:points + 1)) / 4
    end do
  end subroutine

end program
