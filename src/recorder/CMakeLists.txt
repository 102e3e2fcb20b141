# The recorder lives in other people's processes. It needs the C library alone, and no sanitizer.
add_library(recorder_options INTERFACE)
target_include_directories(recorder_options INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${xxhash_INCLUDE_DIRS})
target_compile_options(recorder_options INTERFACE
  -O2 -flto=auto -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden -funwind-tables
  -fno-tree-vectorize) # wide loads of what was just stored in words would stall

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp io/*.cpp mesh/*.cpp probes/*.cpp sampling/*.cpp threads/*.cpp)
file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
add_custom_command(OUTPUT wrappers.cpp
  COMMAND Python3::Interpreter ${function_generator} wrappers.cpp --wrappers
  DEPENDS ${function_generator} ${function_table} ${PROJECT_SOURCE_DIR}/src/format/mpi_local_calls.txt)
add_library(rankscope-recorder MODULE ${core_sources} ${mpi_sources} wrappers.cpp)
target_link_libraries(rankscope-recorder PRIVATE recorder_options rt Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rankscope-recorder PRIVATE
  -flto=auto LINKER:--as-needed,-z,defs,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--hash-style=both) # the older table tells the recorder how many symbols it has
set_target_properties(rankscope-recorder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The linker must see the symbols that its assembly defines and uses.
set_source_files_properties(core/system_call.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
if(with_libunwind)
  set_source_files_properties(sampling/unwinder.cpp PROPERTIES INCLUDE_DIRECTORIES ${RANKSCOPE_LIBUNWIND_INCLUDE_DIR})
else()
  set_source_files_properties(sampling/unwinder.cpp PROPERTIES COMPILE_DEFINITIONS RANKSCOPE_WITHOUT_LIBUNWIND)
endif()

add_executable(ring-keeper keeper/ring_keeper.cpp)
target_link_libraries(ring-keeper PRIVATE recorder_options)
target_link_options(ring-keeper PRIVATE -flto=auto LINKER:--as-needed)
set_target_properties(ring-keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankscope)
add_dependencies(rankscope-recorder ring-keeper)
