# What every target outside the recorder is built with.
add_library(rankscope_options INTERFACE)
target_include_directories(rankscope_options INTERFACE ${PROJECT_SOURCE_DIR}/src ${xxhash_INCLUDE_DIRS})
target_link_options(rankscope_options INTERFACE LINKER:--build-id) # an index serves only the build that wrote it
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

# rankscope_folder(analysis/waits trace report) makes the library rankscope_analysis_waits from the
# sources in that folder. The other arguments are the folders and the outside libraries that it uses.
function(rankscope_folder folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  add_library(rankscope_${name} STATIC ${sources})
  rankscope_compile_in_batches(rankscope_${name})
  target_link_libraries(rankscope_${name} PUBLIC rankscope_options)
  foreach(used IN LISTS ARGN)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${used})
      string(REPLACE "/" "_" used rankscope_${used})
    endif()
    target_link_libraries(rankscope_${name} PUBLIC ${used})
  endforeach()
endfunction()
