# Built by the Fortran wrapper that lies beside the first MPI's mpicc.
list(GET RANKSCOPE_MPIS 0 mpi)
get_target_property(mpicc mpi_headers_${mpi} MPICC)
string(REGEX REPLACE "mpicc([^/]*)$" "mpif90\\1" mpif90 ${mpicc})
if(RANKSCOPE_FORTRAN AND EXISTS ${mpif90})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/rod.F90)
  add_custom_command(OUTPUT rod
    COMMAND ${mpif90} -O2 -g -I${PROJECT_BINARY_DIR}/include ${source} $<TARGET_FILE:rankscope_api> -o rod
    DEPENDS ${source} rankscope_api)
  add_custom_target(rod_example ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/rod)
endif()
