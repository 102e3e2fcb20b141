target_compile_definitions(${target} PRIVATE RANKSCOPE_MULTIARCH="${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
