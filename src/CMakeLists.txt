set(function_generator ${CMAKE_CURRENT_SOURCE_DIR}/format/generate.py)
set(function_table ${CMAKE_CURRENT_SOURCE_DIR}/format/mpi_functions.txt)
add_custom_command(OUTPUT function_classes.inc
  COMMAND Python3::Interpreter ${function_generator} function_classes.inc
  DEPENDS ${function_generator} ${function_table})

add_subdirectory(api)
add_subdirectory(recorder)
add_subdirectory(mpi_programs)

rankscope_folder(format)
target_sources(rankscope_format PRIVATE function_classes.inc)
target_include_directories(rankscope_format PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

rankscope_folder(base fmt::fmt TBB::tbb)
rankscope_folder(symbols base PkgConfig::libdw nlohmann_json::nlohmann_json)
rankscope_folder(logs format symbols)
rankscope_folder(trace base format)
rankscope_folder(mesh trace)
rankscope_folder(simulation trace PkgConfig::toml)
rankscope_folder(ingest trace logs)
rankscope_folder(balancers mesh)
rankscope_folder(interchange/common ingest ZLIB::ZLIB)
rankscope_folder(interchange/paraver interchange/common)
rankscope_folder(interchange/chrome interchange/common nlohmann_json::nlohmann_json)
rankscope_folder(interchange/csv interchange/common)
rankscope_folder(interchange/saved interchange/common)
rankscope_folder(interchange/simgrid interchange/common simulation)
rankscope_folder(launch logs)
rankscope_folder(report base nlohmann_json::nlohmann_json)
rankscope_folder(analysis/common trace report)
rankscope_folder(analysis/info analysis/common)
rankscope_folder(analysis/events analysis/common)
rankscope_folder(analysis/phases analysis/common)
rankscope_folder(analysis/profile analysis/efficiency)
rankscope_folder(analysis/messages analysis/common)
rankscope_folder(analysis/efficiency analysis/phases simulation)
rankscope_folder(analysis/waits analysis/efficiency)
rankscope_folder(analysis/hang analysis/common)
rankscope_folder(analysis/hazards analysis/hang)
rankscope_folder(analysis/machine analysis/waits)
rankscope_folder(analysis/causes analysis/machine analysis/profile)
rankscope_folder(analysis/replay analysis/profile analysis/machine simulation)
rankscope_folder(analysis/patterns analysis/pattern_language analysis/waits analysis/phases)
rankscope_folder(analysis/overview analysis/causes analysis/profile analysis/hazards analysis/patterns
  analysis/replay)
rankscope_folder(analysis/diff analysis/waits analysis/profile)
rankscope_folder(analysis/counters analysis/common)
rankscope_folder(analysis/balance analysis/replay balancers)
rankscope_folder(interchange/otf2 ingest)
if(otf2_FOUND)
  target_link_libraries(rankscope_interchange_otf2 PRIVATE PkgConfig::otf2)
else()
  set_target_properties(rankscope_interchange_otf2 PROPERTIES
    SOURCES interchange/otf2/otf2.cpp COMPILE_DEFINITIONS RANKSCOPE_WITHOUT_OTF2)
endif()
rankscope_folder(commands ingest analysis/info analysis/events analysis/messages analysis/overview
  analysis/replay
  analysis/counters analysis/diff interchange/otf2 interchange/paraver interchange/chrome interchange/csv
  interchange/saved interchange/simgrid)

rankscope_folder(tiles analysis/waits)
target_link_libraries(rankscope_commands PUBLIC rankscope_tiles rankscope_analysis_balance)

include(${PROJECT_SOURCE_DIR}/cmake/viewer.cmake)
rankscope_folder(server commands tiles PkgConfig::httplib)
if(viewer_page)
  target_sources(rankscope_server PRIVATE ${viewer_page})
  set_source_files_properties(server/page.cpp PROPERTIES
    COMPILE_DEFINITIONS RANKSCOPE_PAGE="${viewer_page}" OBJECT_DEPENDS ${viewer_page})
endif()

rankscope_folder(analysis/pattern_language base)
set(pattern_library ${CMAKE_CURRENT_SOURCE_DIR}/analysis/pattern_language/library.pattern)
set_source_files_properties(analysis/pattern_language/builtin.cpp PROPERTIES
  COMPILE_DEFINITIONS RANKSCOPE_PATTERN_LIBRARY="${pattern_library}" OBJECT_DEPENDS ${pattern_library})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(rankscope ${cli_sources})
target_link_libraries(rankscope PRIVATE rankscope_server rankscope_launch rankscope_simulation CLI11::CLI11)
target_compile_definitions(rankscope PRIVATE RANKSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(rankscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(rankscope recorders mpi_programs)
