rankscope_use_library(${target} SQLite::SQLite3)
