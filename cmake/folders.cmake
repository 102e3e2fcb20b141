# What every target outside the recorder is built with.
add_library(rankscope_options INTERFACE)
target_include_directories(rankscope_options INTERFACE ${PROJECT_SOURCE_DIR}/src ${xxhash_INCLUDE_DIRS})
target_link_libraries(rankscope_options INTERFACE fmt::fmt TBB::tbb Boost::headers Eigen3::Eigen ZLIB::ZLIB
  nlohmann_json::nlohmann_json PkgConfig::libdw rankscope_tomlplusplus ${CMAKE_DL_LIBS})
target_link_options(rankscope_options INTERFACE LINKER:--build-id) # an index serves only the build that wrote it
if(RANKSCOPE_ICONV)
  target_link_libraries(rankscope_options INTERFACE ${RANKSCOPE_ICONV})
endif()
# conda-forge's libraries may need a later C++ library than the compiler's, and have it beside them.
target_link_options(rankscope_options INTERFACE LINKER:--allow-shlib-undefined)
if(RANKSCOPE_FUZZ)
  set(RANKSCOPE_SANITIZE address,undefined)
  target_compile_options(rankscope_options INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(RANKSCOPE_SANITIZE)
  target_compile_options(rankscope_options INTERFACE
    -fsanitize=${RANKSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
    -DRANKSCOPE_SANITIZED)
  target_link_options(rankscope_options INTERFACE -fsanitize=${RANKSCOPE_SANITIZE})
endif()

# Most of a source's compile time goes on headers, so a target's sources are compiled several as one.
function(rankscope_compile_in_batches target)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
    # GCC takes a joined source for a header.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
  endif()
endfunction()

# For a library that one folder alone needs.
function(rankscope_use_library target library)
  target_link_libraries(${target} PRIVATE ${library})
  target_link_libraries(rankscope_library PRIVATE ${library})
endfunction()

# Compiles each folder under those named into rankscope_library. A folder that needs more, such as an optional
# library, says so in its folder.cmake, where `target` is its own; a folder with a main.cpp is a program instead.
function(rankscope_add_folders)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  foreach(name IN LISTS folders)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    if(EXISTS ${folder}/main.cpp)
      continue()
    endif()
    string(REPLACE "/" "_" target rankscope_${name})
    file(GLOB sources ${folder}/*.cpp)
    add_library(${target} OBJECT ${sources})
    rankscope_compile_in_batches(${target})
    target_link_libraries(${target} PRIVATE rankscope_options)
    target_sources(rankscope_library PRIVATE $<TARGET_OBJECTS:${target}>)
    include(${folder}/folder.cmake OPTIONAL)
  endforeach()
endfunction()
