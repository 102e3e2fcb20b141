cmake_minimum_required(VERSION 3.22)
project(rankscope VERSION 0.1.0 LANGUAGES C CXX)

set(RANKSCOPE_SANITIZE "" CACHE STRING "Sanitizers for all but the recorder, such as address,undefined")
option(RANKSCOPE_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(RANKSCOPE_ONLY_RECORDER "Build only the recorder, as for nodes of another architecture" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # programs are installed as they were built
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# GCC 12 sees overlapping copies in std::string that are not there.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER) # with a base folder, all checkouts share one cache
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

set(function_generator ${PROJECT_SOURCE_DIR}/src/format/generate.py)
set(function_table ${PROJECT_SOURCE_DIR}/src/format/mpi_functions.txt)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
if(RANKSCOPE_ONLY_RECORDER)
  add_subdirectory(src/recorder)
  return()
endif()

include(cmake/optional.cmake)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)
include(cmake/mpi.cmake)

add_subdirectory(src)
include(cmake/reference.cmake)
add_subdirectory(plugins)
add_subdirectory(examples)
add_subdirectory(bench EXCLUDE_FROM_ALL)
enable_testing()
add_subdirectory(tests)

include(cmake/install.cmake)
include(cmake/package.cmake)
