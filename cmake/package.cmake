# The target `package` makes a .deb, and `source_archive` the sources with the viewer's page already built.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rankscope authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "says why an MPI program is slow or stuck")
set(CPACK_PACKAGE_DESCRIPTION "rankscope records an unmodified MPI program, and names the ranks and source lines
that cost it time. From the same recording it predicts the run on another
machine, or with another load balancer.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/deb_dependencies.cmake)
set(CPACK_RANKSCOPE_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

get_property(viewer_licences GLOBAL PROPERTY RANKSCOPE_VIEWER_LICENCES)
add_custom_target(source_archive
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/source-archive ${PROJECT_BINARY_DIR}/rankscope-${PROJECT_VERSION}.tar.gz
    ${PROJECT_BINARY_DIR}/ui/index.html ${viewer_licences}
  VERBATIM)
add_dependencies(source_archive rankscope)
