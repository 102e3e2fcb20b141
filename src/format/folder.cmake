add_custom_command(OUTPUT function_classes.inc
  COMMAND Python3::Interpreter ${function_generator} function_classes.inc
  DEPENDS ${function_generator} ${function_table})
add_custom_command(OUTPUT collectives.inc
  COMMAND Python3::Interpreter ${function_generator} collectives.inc --collectives
  DEPENDS ${function_generator} ${function_table})
target_sources(${target} PRIVATE function_classes.inc collectives.inc)
target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
