add_subdirectory(balancer)
add_subdirectory(blocks)

rankscope_add_mpi_program(heat heat/heat.c OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
target_compile_options(heat PRIVATE -O2 -g)
add_subdirectory(front)
add_subdirectory(rod)
add_subdirectory(states)
