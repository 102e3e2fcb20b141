# A user's project, in one language at a time.
cmake_minimum_required(VERSION 3.22)
project(marked LANGUAGES ${LANGUAGE})
find_package(rankscope ${VERSION} REQUIRED)
add_executable(marked ${SOURCE})
target_link_libraries(marked PRIVATE rankscope::rankscope)
