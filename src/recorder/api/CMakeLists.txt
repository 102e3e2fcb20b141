# librankscope.a and its headers. It is static, so that an annotated program needs nothing at run time.
add_library(rankscope_api STATIC rankscope.c mesh.c partition.c)
target_include_directories(rankscope_api PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(rankscope_api PUBLIC ${CMAKE_DL_LIBS})
set_target_properties(rankscope_api PROPERTIES
  OUTPUT_NAME rankscope
  EXPORT_NAME rankscope
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(header rankscope.h rankscope.hpp rankscope.f90 mesh.h mesh.hpp mesh.f90)
  configure_file(${PROJECT_SOURCE_DIR}/include/rankscope/${header} ${PROJECT_BINARY_DIR}/include/rankscope/${header} COPYONLY)
endforeach()

# One command does for a single file, where enabling Fortran would need a compiler on every machine.
if(with_gfortran)
  foreach(name rankscope mesh)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}_fortran.o)
    # The source's name, as it is given here, goes into the library's error messages.
    add_custom_command(OUTPUT ${object}
      COMMAND ${RANKSCOPE_FORTRAN} -O2 -fPIC -J${PROJECT_BINARY_DIR}/include -c rankscope/${name}.f90 -o ${object}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/include
      DEPENDS ${PROJECT_SOURCE_DIR}/include/rankscope/${name}.f90)
    target_sources(rankscope_api PRIVATE ${object})
  endforeach()
endif()
