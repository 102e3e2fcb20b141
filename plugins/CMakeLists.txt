# The worker and the plug-ins that it loads. Like the recorder they are never sanitized: they run other
# people's code.
set(plugin_folder ${PROJECT_BINARY_DIR}/lib/rankscope)

add_executable(balancer-worker ${PROJECT_SOURCE_DIR}/src/features/mesh/balancers/worker/main.cpp)
target_include_directories(balancer-worker PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(balancer-worker PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(balancer-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${plugin_folder})
add_dependencies(rankscope_library balancer-worker)

# rankscope_plugin(NAME header library [link item...]) builds balancer-NAME.so if the library is there.
function(rankscope_plugin name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES trilinos scotch)
  find_library(${name}_LIBRARY NAMES ${library} ${name})
  if(name IN_LIST unwanted OR NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(STATUS "Building without ${name}")
    return()
  endif()
  add_library(balancer-${name} MODULE ${name}/${name}.cpp)
  target_include_directories(balancer-${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(balancer-${name} SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_link_libraries(balancer-${name} PRIVATE ${${name}_LIBRARY} ${ARGN})
  set_target_properties(balancer-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${plugin_folder})
  add_dependencies(rankscope_library balancer-${name})
endfunction()

rankscope_plugin(metis metis.h metis)

find_library(scotcherr_LIBRARY scotcherr)
if(scotcherr_LIBRARY)
  rankscope_plugin(scotch scotch.h scotch ${scotcherr_LIBRARY} Threads::Threads)
endif()

if(RANKSCOPE_MPIS)
  list(GET RANKSCOPE_MPIS 0 first_mpi)
  set(RANKSCOPE_ZOLTAN_MPI ${first_mpi} CACHE STRING "The MPI that Zoltan was built with: openmpi or mpich")
endif()
if(RANKSCOPE_ZOLTAN_MPI IN_LIST RANKSCOPE_MPIS)
  rankscope_plugin(zoltan zoltan.h trilinos_zoltan mpi_${RANKSCOPE_ZOLTAN_MPI})
endif()
