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
target_link_libraries(test_options INTERFACE rankscope_commands GTest::gmock rapidcheck)

file(GLOB unit_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit_tests PRIVATE test_options GTest::gtest_main)
add_dependencies(tests unit_tests)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
