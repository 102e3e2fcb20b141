rankscope_find_mpif90(mpif90)
if(mpif90)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/rod.F90)
  add_custom_command(OUTPUT rod
    COMMAND ${mpif90} -O2 -g -I${PROJECT_BINARY_DIR}/include ${source} $<TARGET_FILE:rankscope_api> -o rod
    DEPENDS ${source} rankscope_api)
  add_custom_target(rod_example ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/rod)
endif()
