add_custom_target(tests)

find_package(GTest QUIET)
find_package(rapidcheck QUIET)
if(NOT GTest_FOUND OR NOT rapidcheck_FOUND)
  add_custom_command(TARGET tests POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E echo "error: the tests need GoogleTest and RapidCheck; install them and run cmake again"
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

# Tests take far longer to compile than to run, so they are not optimised.
add_library(test_options INTERFACE)
target_include_directories(test_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(test_options INTERFACE -O0)
target_link_libraries(test_options INTERFACE rankscope_library GTest::gmock rapidcheck)

file(GLOB unit_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
rankscope_compile_in_batches(unit_tests)
target_link_libraries(unit_tests PRIVATE test_options trace_generator GTest::gtest_main)
set_source_files_properties(support/scratch.cpp PROPERTIES
  COMPILE_DEFINITIONS RANKSCOPE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_dependencies(tests unit_tests generate) # the viewer's tests run the generator
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)

add_library(faulty_balancer MODULE EXCLUDE_FROM_ALL support/faulty_balancer.c)
target_include_directories(faulty_balancer PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(unit_tests faulty_balancer strips)

# Without libFuzzer the targets are only compiled, so that they cannot rot.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  if(RANKSCOPE_FUZZ)
    add_executable(fuzz_${name} ${source} support/damage.cpp support/scratch.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE test_options)
  add_dependencies(tests fuzz_${name})
endforeach()
