# The worker and the plug-ins that it loads. Like the recorder they are never sanitized: they run other
# people's code.
set(plugin_folder ${PROJECT_BINARY_DIR}/lib/rankscope)

add_executable(balancer-worker ${PROJECT_SOURCE_DIR}/src/balancers/worker/main.cpp)
target_include_directories(balancer-worker PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(balancer-worker PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(balancer-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${plugin_folder})
add_dependencies(rankscope_balancers balancer-worker)
