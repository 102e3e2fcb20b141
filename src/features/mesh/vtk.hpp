// A mesh as a time series for ParaView: a folder with mesh.pvd and an unstructured grid for each step.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

OutputFormat vtk_output();

}  // namespace rankscope
