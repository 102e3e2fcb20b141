# What a build may lack. Each part is used if it is found, unless RANKSCOPE_WITHOUT names it.
set(optional_parts openmpi mpich otf2 zydis brotli zoltan metis scotch p4est libunwind libiberty gfortran node)
set(RANKSCOPE_WITHOUT "" CACHE STRING "Optional dependencies to leave out even if found: all, or some of ${optional_parts}")

string(REPLACE "," ";" unwanted "${RANKSCOPE_WITHOUT}")
if(unwanted STREQUAL "all")
  set(unwanted ${optional_parts})
endif()
foreach(part IN LISTS unwanted)
  if(NOT part IN_LIST optional_parts)
    list(JOIN optional_parts ", " choices)
    message(FATAL_ERROR "RANKSCOPE_WITHOUT: unknown name '${part}'; use all, or some of ${choices}")
  endif()
  # The program and the installation go by the files that are there, and an earlier build may have left some.
  file(REMOVE ${PROJECT_BINARY_DIR}/lib/rankscope/balancer-${part}.so)
endforeach()

# rankscope_optional(otf2 ${otf2_FOUND}) sets with_otf2. `rankscope doctor` is told of those that are off.
function(rankscope_optional part found)
  if(found AND NOT part IN_LIST unwanted)
    set(with_${part} ON PARENT_SCOPE)
  else()
    set(with_${part} OFF PARENT_SCOPE)
    set_property(GLOBAL APPEND PROPERTY RANKSCOPE_LEFT_OUT ${part})
    message(STATUS "Building without ${part}")
  endif()
endfunction()
