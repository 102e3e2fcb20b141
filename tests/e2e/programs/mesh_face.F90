! The same mesh as in mesh_face.cpp.
program mesh_face
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi
  use rankscope_mesh
  implicit none
  double precision, parameter :: corners(2, 3) = reshape([0, 1, 1, 1, 0, 2], [2, 3])
  integer(int64) :: box, triangle, halves(2)
  integer :: rank, flops, step, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  box = rank
  triangle = 10 + box
  halves = [20, 30] + box
  flops = rankscope_mesh_metric('flops  ')
  if (rankscope_mesh_active()) then
    call rankscope_mesh_element(box, [1d0 * rank, 0d0], [1d0, 1d0], 8_int64)
    call rankscope_mesh_cell(triangle, corners, 8_int64)
    call rankscope_mesh_neighbours(box, [1 - box], [16_int64])
  end if
  do step = 0, 2
    call rankscope_mesh_begin()
    call rankscope_mesh_cost(merge(halves(1), triangle, step == 2), flops, 4d0)
    if (step == 2) then
      call rankscope_mesh_end_batch(halves)
      call rankscope_mesh_coarsen(halves, triangle)
      call rankscope_mesh_cell(triangle, corners, 8_int64)
    else
      call rankscope_mesh_end(triangle)
    end if
    if (step == 1) then
      call rankscope_mesh_refine(triangle, halves)
      call rankscope_mesh_element(halves(1), [0d0, 1d0], [0.5d0, 1d0], 4_int64)
      call rankscope_mesh_element(halves(2), [0d0, 1d0], [0.5d0, 1d0], 4_int64)
    end if
    call rankscope_mesh_cost(box, flops, 3d0)
    call rankscope_mesh_step()
  end do
  call MPI_Finalize(error)
end program
