# The doctor tries things with the recorder's own code.
target_sources(${target} PRIVATE recorder/core/clock.cpp recorder/core/files.cpp recorder/core/ring.cpp
  recorder/probes/debug_register.cpp recorder/sampling/event_source.cpp recorder/sampling/perf_buffer.cpp
  recorder/sampling/perf_source.cpp)
get_property(left_out GLOBAL PROPERTY RANKSCOPE_LEFT_OUT)
list(JOIN left_out "," left_out)
set_source_files_properties(${folder}/parts.cpp PROPERTIES COMPILE_DEFINITIONS RANKSCOPE_LEFT_OUT="${left_out}")
