add_custom_target(bench)

foreach(program ping_pong halo)
  rankscope_add_mpi_program(bench_${program} ${program}.c harness.c
    OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench" EXCLUDE_FROM_ALL)
  set_target_properties(bench_${program} PROPERTIES OUTPUT_NAME ${program})
  target_compile_options(bench_${program} PRIVATE -O2 -g)
  target_link_libraries(bench_${program} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(bench bench_${program})
endforeach()

rankscope_add_mpi_program(sampled sampled.c OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench" EXCLUDE_FROM_ALL)
target_compile_options(sampled PRIVATE -O2 -g)
add_dependencies(bench sampled)

rankscope_add_mpi_program(transpose transpose.c OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench" EXCLUDE_FROM_ALL)
target_compile_options(transpose PRIVATE -O2 -g)
add_dependencies(bench transpose)

foreach(program mesh_timing large_mesh)
  rankscope_add_mpi_program(${program} ${program}.c OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench" EXCLUDE_FROM_ALL)
  target_link_libraries(${program} PRIVATE rankscope_api)
  add_dependencies(bench ${program})
endforeach()

add_library(trace_generator STATIC generate_logs.cpp generate_shapes.cpp)
target_include_directories(trace_generator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trace_generator PUBLIC rankscope_logs)
add_executable(generate generate.cpp)
target_link_libraries(generate PRIVATE trace_generator CLI11::CLI11)
add_dependencies(bench generate)
