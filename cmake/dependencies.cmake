find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12) # otherwise its core.h lacks fmt::format
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Boost CONFIG REQUIRED) # headers only
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(xxhash REQUIRED libxxhash) # only its header is used

# Built with Meson, as Debian's are, these two are libraries with .pc files. Built with CMake, as conda-forge's and
# Spack's are, they have CMake packages, and are compiled from their headers.
function(rankscope_find_either name module)
  pkg_check_modules(${name}_module IMPORTED_TARGET ${module})
  if(${name}_module_FOUND)
    add_library(rankscope_${name} ALIAS PkgConfig::${name}_module)
  else()
    find_package(${name} CONFIG REQUIRED)
    add_library(rankscope_${name} ALIAS ${name}::${name})
  endif()
endfunction()
rankscope_find_either(httplib cpp-httplib)
rankscope_find_either(tomlplusplus tomlplusplus)
get_target_property(httplib_type rankscope_httplib TYPE)
if(TARGET httplib::httplib AND httplib_type STREQUAL "INTERFACE_LIBRARY") # the viewer needs no TLS or compression
  set_target_properties(httplib::httplib PROPERTIES INTERFACE_COMPILE_DEFINITIONS "" INTERFACE_LINK_LIBRARIES Threads::Threads)
endif()
# Where GNU's libiconv lies among the libraries, its header hides the C library's.
find_library(RANKSCOPE_ICONV iconv)

pkg_check_modules(otf2 IMPORTED_TARGET otf2>=3.0)
rankscope_optional(otf2 "${otf2_FOUND}")
pkg_check_modules(brotli IMPORTED_TARGET libbrotlidec)
rankscope_optional(brotli "${brotli_FOUND}")
find_package(Zydis 4 QUIET)
rankscope_optional(zydis "${Zydis_FOUND}")
find_path(RANKSCOPE_LIBIBERTY_INCLUDE_DIR libiberty/demangle.h)
find_library(RANKSCOPE_LIBIBERTY iberty)
if(RANKSCOPE_LIBIBERTY_INCLUDE_DIR)
  set(libiberty_found "${RANKSCOPE_LIBIBERTY}")
endif()
rankscope_optional(libiberty "${libiberty_found}")
find_path(RANKSCOPE_LIBUNWIND_INCLUDE_DIR libunwind-x86_64.h) # the recorder opens the library by name
rankscope_optional(libunwind "${RANKSCOPE_LIBUNWIND_INCLUDE_DIR}")
find_program(RANKSCOPE_FORTRAN gfortran DOC "The compiler for the Fortran modules")
rankscope_optional(gfortran "${RANKSCOPE_FORTRAN}")
