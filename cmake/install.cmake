# The installed tree mirrors the build's. Programs find their parts relative to themselves, so it may be moved,
# and the folders' names are fixed.
include(CMakePackageConfigHelpers)

set(runnable OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin/ DESTINATION bin FILE_PERMISSIONS ${runnable})
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope/ DESTINATION lib/rankscope FILE_PERMISSIONS ${runnable})
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share OPTIONAL)
install(DIRECTORY python/rankscope DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
install(FILES packaging/modulefile DESTINATION share/modulefiles/rankscope RENAME ${PROJECT_VERSION})

install(DIRECTORY include/rankscope DESTINATION include)
if(with_gfortran)
  install(FILES ${PROJECT_BINARY_DIR}/include/rankscope.mod ${PROJECT_BINARY_DIR}/include/rankscope_mesh.mod
    DESTINATION include)
endif()
install(TARGETS rankscope_api EXPORT rankscope ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT rankscope NAMESPACE rankscope:: FILE rankscope-config.cmake DESTINATION lib/cmake/rankscope)
# The C API only ever grows.
write_basic_package_version_file(rankscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/rankscope-config-version.cmake DESTINATION lib/cmake/rankscope)
configure_file(cmake/rankscope.pc.in rankscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rankscope.pc DESTINATION lib/pkgconfig)

set(documents share/doc/rankscope)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION ${documents})
install(DIRECTORY docs examples DESTINATION ${documents} PATTERN CMakeLists.txt EXCLUDE)
install(FILES src/features/patterns/language/library.pattern DESTINATION ${documents}/examples)
get_property(viewer_licences GLOBAL PROPERTY RANKSCOPE_VIEWER_LICENCES)
install(FILES ${viewer_licences} DESTINATION ${documents})
