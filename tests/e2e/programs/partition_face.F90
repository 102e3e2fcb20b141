! The same as partition_face.c.
program partition_face
  use, intrinsic :: iso_fortran_env, only: int64
  use rankscope_mesh
  implicit none
  type(rankscope_partition) :: partition
  character(1000) :: path
  integer :: step

  call get_command_argument(1, path)
  partition = rankscope_partition_read(path)
  print *, rankscope_partition_parts(partition)
  print *, (rankscope_partition_part(partition, step, 7_int64), step = 0, 3)
  print *, (rankscope_partition_part(partition, step, huge(1_int64)), step = 0, 2, 2)
  call rankscope_partition_free(partition)
end program
