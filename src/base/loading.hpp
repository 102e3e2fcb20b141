// The recorders, plug-ins and helper programs that are installed with this program.
#pragma once

#include "base/files.hpp"

namespace rankscope {

/// Where they are. It is relative to the program, so that an installation may be moved.
Path parts_folder();

/// What the dynamic loader has against this library, such as another that it cannot find; "" if nothing.
/// None of the library's code is run, and the answer is remembered.
std::string load_failure(const Path& library);

/// The paths of all the libraries that the loader would give a program, of those that it finds. It runs none
/// of them.
std::vector<Path> libraries_of(const Path& program);

/// Where the user's files go that can be made again; empty if there is no such place. It may not exist yet.
Path cache_folder();

}  // namespace rankscope
