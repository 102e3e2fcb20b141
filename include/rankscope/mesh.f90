! The Fortran face of mesh.h. Ids and bytes are 64-bit, and arrays give their own sizes. With another
! compiler than the one that built rankscope, compile this file along with your program.
module rankscope_mesh
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_int64_t, c_null_char, c_null_ptr, c_ptr
  implicit none
  private
  public :: rankscope_mesh_active, rankscope_mesh_element, rankscope_mesh_cell, rankscope_mesh_neighbours
  public :: rankscope_mesh_refine, rankscope_mesh_coarsen, rankscope_mesh_move, rankscope_mesh_remove
  public :: rankscope_mesh_redescribe, rankscope_mesh_begin, rankscope_mesh_end, rankscope_mesh_end_batch
  public :: rankscope_mesh_metric, rankscope_mesh_cost, rankscope_mesh_step
  public :: rankscope_partition, rankscope_partition_read, rankscope_partition_parts, rankscope_partition_part
  public :: rankscope_partition_free

  ! It has 0 parts if its file could not be used.
  type :: rankscope_partition
    type(c_ptr), private :: handle = c_null_ptr
  end type

  interface
    function active_in_c() bind(c, name="rankscope_mesh_active")
      import
      integer(c_int) :: active_in_c
    end function

    subroutine element_in_c(id, dimensions, centre, extent, bytes) bind(c, name="rankscope_mesh_element")
      import
      integer(c_int64_t), value :: id, bytes
      integer(c_int), value :: dimensions
      real(c_double), intent(in) :: centre(*), extent(*)
    end subroutine

    subroutine cell_in_c(id, dimensions, corners, points, bytes) bind(c, name="rankscope_mesh_cell")
      import
      integer(c_int64_t), value :: id, bytes
      integer(c_int), value :: dimensions, corners
      real(c_double), intent(in) :: points(*)
    end subroutine

    subroutine neighbours_in_c(id, count, neighbours, bytes) bind(c, name="rankscope_mesh_neighbours")
      import
      integer(c_int64_t), value :: id
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: neighbours(*)
      integer(c_int64_t), intent(in), optional :: bytes(*)
    end subroutine

    subroutine refine_in_c(parent, count, children) bind(c, name="rankscope_mesh_refine")
      import
      integer(c_int64_t), value :: parent
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: children(*)
    end subroutine

    subroutine coarsen_in_c(count, children, parent) bind(c, name="rankscope_mesh_coarsen")
      import
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: children(*)
      integer(c_int64_t), value :: parent
    end subroutine

    subroutine rankscope_mesh_move(id, rank) bind(c)
      import
      integer(c_int64_t), value :: id
      integer(c_int), value :: rank
    end subroutine

    subroutine rankscope_mesh_remove(id) bind(c)
      import
      integer(c_int64_t), value :: id
    end subroutine

    subroutine rankscope_mesh_redescribe() bind(c)
    end subroutine

    subroutine rankscope_mesh_begin() bind(c)
    end subroutine

    subroutine rankscope_mesh_end(id) bind(c)
      import
      integer(c_int64_t), value :: id
    end subroutine

    subroutine end_batch_in_c(count, ids) bind(c, name="rankscope_mesh_end_batch")
      import
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: ids(*)
    end subroutine

    function metric_in_c(name) bind(c, name="rankscope_mesh_metric")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int) :: metric_in_c
    end function

    subroutine rankscope_mesh_cost(id, metric, value) bind(c)
      import
      integer(c_int64_t), value :: id
      integer(c_int), value :: metric
      real(c_double), value :: value
    end subroutine

    subroutine rankscope_mesh_step() bind(c)
    end subroutine

    function read_in_c(path) bind(c, name="rankscope_partition_read")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr) :: read_in_c
    end function

    function parts_in_c(partition) bind(c, name="rankscope_partition_parts")
      import
      type(c_ptr), value :: partition
      integer(c_int) :: parts_in_c
    end function

    function part_in_c(partition, step, id) bind(c, name="rankscope_partition_part")
      import
      type(c_ptr), value :: partition
      integer(c_int64_t), value :: step, id
      integer(c_int) :: part_in_c
    end function

    subroutine free_in_c(partition) bind(c, name="rankscope_partition_free")
      import
      type(c_ptr), value :: partition
    end subroutine
  end interface

contains

  logical function rankscope_mesh_active()
    rankscope_mesh_active = active_in_c() /= 0
  end function

  subroutine rankscope_mesh_element(id, centre, extent, migration_bytes)
    integer(c_int64_t), intent(in) :: id, migration_bytes
    real(c_double), intent(in), contiguous :: centre(:), extent(:)
    call element_in_c(id, merge(size(centre), -1, size(centre) == size(extent)), centre, extent, &
                      migration_bytes)
  end subroutine

  ! Each column of points is a corner.
  subroutine rankscope_mesh_cell(id, points, migration_bytes)
    integer(c_int64_t), intent(in) :: id, migration_bytes
    real(c_double), intent(in), contiguous :: points(:, :)
    call cell_in_c(id, size(points, 1), size(points, 2), points, migration_bytes)
  end subroutine

  subroutine rankscope_mesh_neighbours(id, neighbours, bytes)
    integer(c_int64_t), intent(in) :: id
    integer(c_int64_t), intent(in), contiguous :: neighbours(:), bytes(:)
    if (size(bytes) == size(neighbours)) then
      call neighbours_in_c(id, size(neighbours), neighbours, bytes)
    else
      call neighbours_in_c(id, size(neighbours), neighbours)
    end if
  end subroutine

  subroutine rankscope_mesh_refine(parent, children)
    integer(c_int64_t), intent(in) :: parent
    integer(c_int64_t), intent(in), contiguous :: children(:)
    call refine_in_c(parent, size(children), children)
  end subroutine

  subroutine rankscope_mesh_coarsen(children, parent)
    integer(c_int64_t), intent(in), contiguous :: children(:)
    integer(c_int64_t), intent(in) :: parent
    call coarsen_in_c(size(children), children, parent)
  end subroutine

  subroutine rankscope_mesh_end_batch(ids)
    integer(c_int64_t), intent(in), contiguous :: ids(:)
    call end_batch_in_c(size(ids), ids)
  end subroutine

  integer function rankscope_mesh_metric(name)
    character(*), intent(in) :: name
    rankscope_mesh_metric = metric_in_c(trim(name) // c_null_char)
  end function

  type(rankscope_partition) function rankscope_partition_read(path)
    character(*), intent(in) :: path
    rankscope_partition_read%handle = read_in_c(trim(path) // c_null_char)
  end function

  integer function rankscope_partition_parts(partition)
    type(rankscope_partition), intent(in) :: partition
    rankscope_partition_parts = parts_in_c(partition%handle)
  end function

  integer function rankscope_partition_part(partition, step, id)
    type(rankscope_partition), intent(in) :: partition
    integer, intent(in) :: step
    integer(c_int64_t), intent(in) :: id
    rankscope_partition_part = part_in_c(partition%handle, int(step, c_int64_t), id)
  end function

  subroutine rankscope_partition_free(partition)
    type(rankscope_partition), intent(inout) :: partition
    call free_in_c(partition%handle)
    partition%handle = c_null_ptr
  end subroutine

end module
