# Builds the viewer's page from ui/, and sets viewer_page to it. A source archive has it built already.
# Without Node.js, or if its packages cannot be had, everything else still builds.
option(RANKSCOPE_VIEWER "Build the viewer's page, if npm is there" ON)
find_program(RANKSCOPE_NPM npm)
set(ui ${PROJECT_SOURCE_DIR}/ui)
set(viewer_page "")
if(RANKSCOPE_VIEWER AND EXISTS ${ui}/prebuilt/index.html)
  set(viewer_page ${ui}/prebuilt/index.html)
  set_property(GLOBAL PROPERTY RANKSCOPE_VIEWER_LICENCES ${ui}/prebuilt/LICENSE.viewer)
  return()
endif()
if(NOT RANKSCOPE_VIEWER OR NOT RANKSCOPE_NPM OR "node" IN_LIST unwanted)
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ui}/package-lock.json)
if(${ui}/package-lock.json IS_NEWER_THAN ${ui}/node_modules/.package-lock.json)
  execute_process(COMMAND ${RANKSCOPE_NPM} ci --no-audit --no-fund --ignore-scripts --fetch-retries=0
    WORKING_DIRECTORY ${ui} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
  if(failed)
    message(WARNING "The viewer is left out, because 'npm ci' failed:\n${reason}")
    return()
  endif()
endif()

# The page holds its libraries, so their licences go wherever it does.
set(licences "The viewer's page includes these libraries.\n")
file(READ ${ui}/package-lock.json lock)
string(JSON packages GET ${lock} packages)
string(JSON count LENGTH ${packages})
foreach(number RANGE 1 ${count})
  math(EXPR index "${number} - 1")
  string(JSON folder MEMBER ${packages} ${index})
  if(folder MATCHES "^node_modules/(.*)")
    set(library ${CMAKE_MATCH_1})
    string(JSON only_for_building ERROR_VARIABLE is_in_page GET ${packages} ${folder} dev)
    if(is_in_page)
      file(READ ${ui}/${folder}/LICENSE licence)
      string(APPEND licences "\n== ${library} ==\n\n${licence}")
    endif()
  endif()
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/LICENSE.viewer "${licences}")
set_property(GLOBAL PROPERTY RANKSCOPE_VIEWER_LICENCES ${PROJECT_BINARY_DIR}/LICENSE.viewer)

set(viewer_page ${PROJECT_BINARY_DIR}/ui/index.html)
file(GLOB_RECURSE ui_sources CONFIGURE_DEPENDS ${ui}/src/*)
file(GLOB ui_settings ${ui}/*.json ${ui}/*.html ${ui}/*.config.*)
add_custom_command(OUTPUT ${viewer_page}
  COMMAND ${RANKSCOPE_NPM} run --silent build -- --outDir ${PROJECT_BINARY_DIR}/ui --emptyOutDir --logLevel warn
  WORKING_DIRECTORY ${ui}
  DEPENDS ${ui_sources} ${ui_settings})
