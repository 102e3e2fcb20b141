add_custom_target(mpi_programs)
foreach(mpi IN LISTS RANKSCOPE_MPIS)
  rankscope_add_mpi_program(calibrate-${mpi} calibrate.cpp
    MPI ${mpi} OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope)
  target_compile_options(calibrate-${mpi} PRIVATE -O2)
  add_library(transport-${mpi} MODULE transport.c)
  target_link_libraries(transport-${mpi} PRIVATE mpi_${mpi})
  set_target_properties(transport-${mpi} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope)
  add_dependencies(mpi_programs calibrate-${mpi} transport-${mpi})
endforeach()

add_executable(rankscope-mpi launcher.c)
set_target_properties(rankscope-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(mpi_programs rankscope-mpi)
