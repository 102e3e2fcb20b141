# CPack runs this. By itself it would make every library a hard dependency, and so install the balancers' MPI.
set(build ${CPACK_RANKSCOPE_BUILD})
set(parts ${build}/lib/rankscope)
file(GLOB needed ${build}/bin/* ${parts}/*)
file(GLOB plugins ${parts}/balancer-*.so)
list(REMOVE_ITEM needed ${plugins})

set(scratch ${build}/shlibdeps)
file(WRITE ${scratch}/debian/control "")
execute_process(COMMAND dpkg-shlibdeps -O -dDepends ${needed} -dRecommends ${plugins}
  WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE found ERROR_VARIABLE reason RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${failed}\n${reason}")
endif()

# These are loaded by name or by Python, where dpkg-shlibdeps cannot see them.
set(Recommends libunwind8)
set(Suggests "openmpi-bin | mpich" python3-pandas)
foreach(field Depends Recommends Suggests)
  if(found MATCHES "shlibs:${field}=([^\n]+)")
    list(PREPEND ${field} "${CMAKE_MATCH_1}")
  endif()
  string(TOUPPER ${field} name)
  list(JOIN ${field} ", " CPACK_DEBIAN_PACKAGE_${name})
endforeach()
