# The manual page and shell completion, which the program writes from its own list of commands.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Cross-compiling, so the manual page and completion are left to 'rankscope reference'")
  return()
endif()

add_custom_target(reference ALL)

function(rankscope_reference format path)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  cmake_path(GET file PARENT_PATH folder)
  add_custom_command(OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND rankscope reference --format ${format} > ${file}
    DEPENDS rankscope VERBATIM)
  target_sources(reference PRIVATE ${file})
endfunction()

# man and bash both look for a file with the program's name.
foreach(program IN ITEMS rankscope rankscope-mpi)
  rankscope_reference(man man/man1/${program}.1)
  rankscope_reference(bash bash-completion/completions/${program})
endforeach()
rankscope_reference(zsh zsh/site-functions/_rankscope)
