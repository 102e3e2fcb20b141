// The recorders, plug-ins and helper programs that are installed with this program.
#pragma once

#include "base/files.hpp"

namespace rankscope {

/// Where they are. It is relative to the program, so that an installation may be moved.
Path parts_folder();

/// What the dynamic loader has against this library, such as another that it cannot find; "" if nothing.
/// None of the library's code is run, and the answer is remembered.
std::string load_failure(const Path& library);

}  // namespace rankscope
