add_subdirectory(recorder/api)
add_subdirectory(recorder)
add_subdirectory(app/mpi_programs)

include(${PROJECT_SOURCE_DIR}/cmake/viewer.cmake)
rankscope_optional(viewer "${viewer_page}")

# Who may include whom is in layers.txt, and no concern of the build.
add_library(rankscope_library STATIC)
target_link_libraries(rankscope_library PUBLIC rankscope_options)
rankscope_add_folders(base format trace engine interchange report features app/commands app/launch app/doctor app/server)

file(GLOB cli_sources CONFIGURE_DEPENDS app/cli/*.cpp)
add_executable(rankscope ${cli_sources})
rankscope_compile_in_batches(rankscope)
target_link_libraries(rankscope PRIVATE rankscope_library CLI11::CLI11)
target_compile_definitions(rankscope PRIVATE RANKSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(rankscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(rankscope rankscope-recorder calibrate courier rankscope-mpi)
