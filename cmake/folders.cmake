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

# rankscope_folder(analysis/waits trace report) makes the library rankscope_analysis_waits from the
# sources in that folder. The other arguments are the folders and the outside libraries that it uses.
function(rankscope_folder folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  add_library(rankscope_${name} STATIC ${sources})
  target_link_libraries(rankscope_${name} PUBLIC rankscope_options)
  foreach(used IN LISTS ARGN)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${used})
      string(REPLACE "/" "_" used rankscope_${used})
    endif()
    target_link_libraries(rankscope_${name} PUBLIC ${used})
  endforeach()
endfunction()
