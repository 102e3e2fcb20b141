add_executable(calibrate calibrate.cpp)
target_include_directories(calibrate PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(calibrate PRIVATE -O2)
target_link_libraries(calibrate PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(calibrate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope)

add_executable(rankscope-mpi launcher.c)
set_target_properties(rankscope-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
