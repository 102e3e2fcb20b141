set_source_files_properties(${folder}/library.cpp PROPERTIES
  COMPILE_DEFINITIONS RANKSCOPE_PATTERN_LIBRARY="${folder}/library.pattern" OBJECT_DEPENDS ${folder}/library.pattern)
