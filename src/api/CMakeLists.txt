# librankscope.a and its headers. It is static, so that an annotated program needs nothing at run time.
add_library(rankscope_api STATIC rankscope.c mesh.c)
target_include_directories(rankscope_api PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
target_link_libraries(rankscope_api PUBLIC ${CMAKE_DL_LIBS})
set_target_properties(rankscope_api PROPERTIES
  OUTPUT_NAME rankscope
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(header rankscope.h rankscope.hpp rankscope.f90 mesh.h mesh.hpp mesh.f90)
  configure_file(${PROJECT_SOURCE_DIR}/include/rankscope/${header} ${PROJECT_BINARY_DIR}/include/rankscope/${header} COPYONLY)
endforeach()

# One command does for a single file, where enabling Fortran would need a compiler on every machine.
find_program(RANKSCOPE_FORTRAN gfortran DOC "The compiler for the Fortran module; optional")
if(RANKSCOPE_FORTRAN)
  foreach(name rankscope mesh)
    set(module ${PROJECT_SOURCE_DIR}/include/rankscope/${name}.f90)
    add_custom_command(OUTPUT ${name}_fortran.o
      COMMAND ${RANKSCOPE_FORTRAN} -O2 -fPIC -J${PROJECT_BINARY_DIR}/include -c ${module} -o ${name}_fortran.o
      DEPENDS ${module})
    target_sources(rankscope_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_fortran.o)
  endforeach()
endif()
