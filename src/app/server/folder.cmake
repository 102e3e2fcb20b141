rankscope_use_library(${target} rankscope_httplib)
if(viewer_page)
  target_sources(${target} PRIVATE ${viewer_page})
  set_source_files_properties(${folder}/page.cpp PROPERTIES
    COMPILE_DEFINITIONS RANKSCOPE_PAGE="${viewer_page}" OBJECT_DEPENDS ${viewer_page})
endif()
