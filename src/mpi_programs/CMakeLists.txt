add_custom_target(mpi_programs)
foreach(mpi IN LISTS RANKSCOPE_MPIS)
  rankscope_add_mpi_program(calibrate-${mpi} calibrate.cpp
    MPI ${mpi} OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope)
  target_compile_options(calibrate-${mpi} PRIVATE -O2)
  add_dependencies(mpi_programs calibrate-${mpi})
endforeach()
