! Chooses the Fortran binding: -DUSE_MPI_F08, -DUSE_MPI, or else mpif.h.
#if defined(USE_MPI_F08)
#define HANDLE(kind) type(kind)
  use mpi_f08
  implicit none
#elif defined(USE_MPI)
#define HANDLE(kind) integer
  use mpi
  implicit none
#else
#define HANDLE(kind) integer
  implicit none
  include 'mpif.h'
#endif
! Through a generic interface, gfortran 12 gives a call whose arguments are all plain variables the line of
! the enclosing procedure. The programs put such calls under an "if", which lends them its own line.
