add_dependencies(${target} rankscope_format) # for the generated list of MPI functions
target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
