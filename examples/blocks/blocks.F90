! Five substances diffuse in a cube that is split in blocks, one for each rank. Every fifth step the field is
! appended to one shared file, in which a block's rows lie apart, as in the NAS BT-IO benchmark.
!
!   blocks [--io simple|collective] [--size CELLS] [--steps N] [--file PATH]
program blocks
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use mpi
  implicit none
  integer, parameter :: values = 5, value_bytes = 8, sweeps = 24, steps_between_writes = 5
  real(real64), parameter :: pi = acos(-1d0), rate(values) = [0.02d0, 0.04d0, 0.06d0, 0.08d0, 0.1d0]
  character(len=4096) :: path = 'blocks.out', mode = 'collective'
  integer :: cells = 48, steps = 40
  integer :: rank, ranks, grid, file, step, error
  integer :: n(3), first(3), below(3), above(3), face(3)
  real(real64), allocatable :: field(:, :, :, :), previous(:, :, :, :), work(:, :, :, :)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call read_options()
  call split_grid()
  call set_start()
  call create_file()
  do step = 1, steps
    call advance()
    if (mod(step, steps_between_writes) /= 0) cycle
    if (mode == 'simple') then
      call write_rows(step / steps_between_writes - 1)
    else
      call write_block(step / steps_between_writes - 1)
    end if
  end do
  call MPI_File_close(file, error)
  call verify_file()
  call MPI_Finalize(error)

contains

  ! For what all ranks find wrong together.
  subroutine give_up(message)
    character(len=*), intent(in) :: message
    if (rank == 0) write (error_unit, '(2a)') 'blocks: ', message
    call MPI_Finalize(error)
    stop 1, quiet=.true.
  end subroutine

  subroutine read_options()
    character(len=4096) :: name, text
    integer :: i, problem
    do i = 1, command_argument_count(), 2
      call get_command_argument(i, name)
      call get_command_argument(i + 1, text, status=problem)
      if (name == '--io') then
        mode = text
      else if (name == '--file') then
        path = text
      else if (name == '--size') then
        read (text, *, iostat=problem) cells
      else if (name == '--steps') then
        read (text, *, iostat=problem) steps
      else
        problem = 1
      end if
      if (problem /= 0 .or. (mode /= 'simple' .and. mode /= 'collective')) then
        call give_up('usage: blocks [--io simple|collective] [--size CELLS] [--steps N] [--file PATH]')
      end if
    end do
  end subroutine

  subroutine split_grid()
    integer :: parts(3), place(3), layer(3), axis
    parts = 0
    call MPI_Dims_create(ranks, 3, parts, error)
    if (cells < maxval(parts)) call give_up('--size is too small to give each rank a block')
    call MPI_Cart_create(MPI_COMM_WORLD, 3, parts, [.false., .false., .false.], .false., grid, error)
    call MPI_Cart_coords(grid, rank, 3, place, error)
    first = place * cells / parts
    n = (place + 1) * cells / parts - first
    do axis = 1, 3
      call MPI_Cart_shift(grid, axis - 1, 1, below(axis), above(axis), error)
      layer = n
      layer(axis) = 1
      face(axis) = box_type(n + 2, layer, [0, 0, 0])
    end do
  end subroutine

  integer function box_type(whole, part, corner) result(box)
    integer, intent(in) :: whole(3), part(3), corner(3)
    call MPI_Type_create_subarray(4, [values, whole], [values, part], [0, corner], MPI_ORDER_FORTRAN, &
                                  MPI_DOUBLE_PRECISION, box, error)
    call MPI_Type_commit(box, error)
  end function

  ! The slowest mode of the cube, whose walls are held at 0. It keeps its shape as it decays.
  real(real64) function wave(cell)
    integer, intent(in) :: cell(3)
    wave = product(sin(pi * cell / (cells + 1)))
  end function

  subroutine set_start()
    integer :: i, j, k
    allocate (field(values, 0:n(1) + 1, 0:n(2) + 1, 0:n(3) + 1), source=0d0)
    allocate (previous(values, n(1), n(2), n(3)))
    allocate (work(values, n(1), n(2), n(3)))
    work = 1  ! the first touch of the work array
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          field(:, i, j, k) = wave(first + [i, j, k])
        end do
      end do
    end do
  end subroutine

  ! One implicit Euler step, solved by Jacobi sweeps.
  subroutine advance()
    integer :: sweep
    previous = field(:, 1:n(1), 1:n(2), 1:n(3))
    do sweep = 1, sweeps
      call exchange_faces()
      call relax(field, previous, work)
      field(:, 1:n(1), 1:n(2), 1:n(3)) = work
    end do
  end subroutine

  subroutine relax(u, old, new)
    real(real64), intent(in) :: u(values, 0:n(1) + 1, 0:n(2) + 1, 0:n(3) + 1), old(values, n(1), n(2), n(3))
    real(real64), intent(out) :: new(values, n(1), n(2), n(3))
    real(real64) :: around(values)
    integer :: i, j, k
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          around = u(:, i - 1, j, k) + u(:, i + 1, j, k) + u(:, i, j - 1, k) + u(:, i, j + 1, k) &
                   + u(:, i, j, k - 1) + u(:, i, j, k + 1)
          new(:, i, j, k) = (old(:, i, j, k) + rate * around) / (1 + 6 * rate)
        end do
      end do
    end do
  end subroutine

  subroutine exchange_faces()
    integer :: axis
    do axis = 1, 3
      call shift(axis, 1, below(axis), n(axis) + 1, above(axis))
      call shift(axis, n(axis), above(axis), 0, below(axis))
    end do
  end subroutine

  subroutine shift(axis, sent_layer, to, received_layer, from)
    integer, intent(in) :: axis, sent_layer, to, received_layer, from
    integer :: s(3), r(3)
    s = merge(sent_layer, 1, [1, 2, 3] == axis)
    r = merge(received_layer, 1, [1, 2, 3] == axis)
    call MPI_Sendrecv(field(1, s(1), s(2), s(3)), 1, face(axis), to, 0, &
                      field(1, r(1), r(2), r(3)), 1, face(axis), from, 0, grid, MPI_STATUS_IGNORE, error)
  end subroutine

  subroutine create_file()
    integer(MPI_OFFSET_KIND), parameter :: zero = 0
    integer :: block_in_file
    call MPI_File_open(grid, trim(path), MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
    if (error /= MPI_SUCCESS) call give_up('cannot create ' // trim(path))
    call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL, error)
    call MPI_File_set_size(file, zero, error)
    if (mode == 'simple') return
    block_in_file = box_type([cells, cells, cells], n, first)
    call MPI_File_set_view(file, zero, MPI_DOUBLE_PRECISION, block_in_file, 'native', MPI_INFO_NULL, error)
  end subroutine

  ! The file holds whole fields in Fortran's order. Snapshots count from 0, and cells from 1.
  integer(MPI_OFFSET_KIND) function byte_of(snapshot, i, j, k)
    integer, intent(in) :: snapshot, i, j, k
    byte_of = snapshot
    byte_of = (((byte_of * cells + k - 1) * cells + j - 1) * cells + i - 1) * values * value_bytes
  end function

  subroutine write_rows(snapshot)
    integer, intent(in) :: snapshot
    integer(MPI_OFFSET_KIND) :: at
    integer :: j, k, status(MPI_STATUS_SIZE)
    do k = 1, n(3)
      do j = 1, n(2)
        at = byte_of(snapshot, first(1) + 1, first(2) + j, first(3) + k)
        call MPI_File_write_at(file, at, field(1, 1, j, k), values * n(1), MPI_DOUBLE_PRECISION, status, error)
      end do
    end do
  end subroutine

  subroutine write_block(snapshot)
    integer, intent(in) :: snapshot
    integer(MPI_OFFSET_KIND) :: at
    integer :: status(MPI_STATUS_SIZE)
    work = field(:, 1:n(1), 1:n(2), 1:n(3))
    at = snapshot * size(work, kind=MPI_OFFSET_KIND)
    call MPI_File_write_at_all(file, at, work(1, 1, 1, 1), size(work), MPI_DOUBLE_PRECISION, status, error)
  end subroutine

  ! Ranks read whole planes, and so check each other's blocks against the exact solution of the scheme.
  subroutine verify_file()
    real(real64), allocatable :: plane(:, :, :)
    real(real64) :: height(values)
    integer(MPI_OFFSET_KIND) :: at
    integer :: snapshot, i, j, k, wrong, all_wrong, status(MPI_STATUS_SIZE)
    allocate (plane(values, cells, cells))
    wrong = 0
    call MPI_File_open(grid, trim(path), MPI_MODE_RDONLY, MPI_INFO_NULL, file, error)
    if (error /= MPI_SUCCESS) call give_up('cannot read ' // trim(path))
    do snapshot = 0, steps / steps_between_writes - 1
      height = (1 + 6 * rate * (1 - cos(pi / (cells + 1))))**(-(snapshot + 1) * steps_between_writes)
      do k = rank * cells / ranks + 1, (rank + 1) * cells / ranks
        plane = -1
        at = byte_of(snapshot, 1, 1, k)
        call MPI_File_read_at(file, at, plane(1, 1, 1), size(plane), MPI_DOUBLE_PRECISION, status, error)
        do j = 1, cells
          do i = 1, cells
            wrong = wrong + count(.not. abs(plane(:, i, j) - height * wave([i, j, k])) < 1d-8)
          end do
        end do
      end do
    end do
    call MPI_File_close(file, error)
    call MPI_Allreduce(wrong, all_wrong, 1, MPI_INTEGER, MPI_SUM, grid, error)
    if (all_wrong /= 0) call give_up(trim(path) // ' differs from the exact solution')
    if (rank == 0) print '(a, i0, 2a)', 'verified ', steps / steps_between_writes, ' snapshots in ', trim(path)
  end subroutine

end program
