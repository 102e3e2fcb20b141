add_library(strips MODULE strips.c)
target_include_directories(strips PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(strips PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
