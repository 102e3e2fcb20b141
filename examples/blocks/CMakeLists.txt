# Built by the Fortran wrapper that lies beside the first MPI's mpicc.
list(GET RANKSCOPE_MPIS 0 mpi)
get_target_property(mpicc mpi_headers_${mpi} MPICC)
string(REGEX REPLACE "mpicc([^/]*)$" "mpif90\\1" mpif90 ${mpicc})
if(RANKSCOPE_FORTRAN AND EXISTS ${mpif90})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/blocks.F90)
  add_custom_command(OUTPUT blocks COMMAND ${mpif90} -O2 -g ${source} -o blocks DEPENDS ${source})
  add_custom_target(blocks_example ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/blocks)
endif()
