// Tells the user's own code from that of the libraries which it calls.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// A library that calls MPI or uses files on a program's behalf, such as HDF5 or PETSc.
bool is_known_library(std::string_view path);

/// Of a source file or a compiled module: one of Python's own, of an installed package, code that such a one
/// generates, or a script that only starts one.
bool is_installed_python(std::string_view file);

/// The installed package that a file belongs to, or "".
std::string_view python_package_of(std::string_view file);

/// The library's function that the user called to get to this site; "" if the user called it directly.
std::string entry_of(const Trace& trace, SiteId site);

/// Equal for calls that differ only in their place within a library, which the user does not see.
using ShownSite = std::tuple<uint32_t, uint32_t, uint32_t, std::string>;
ShownSite as_shown(const Trace& trace, SiteId site);
/// For each site of MPI, the first that is shown like it. Any other stands for itself.
std::vector<SiteId> sites_as_shown(const Trace& trace);

/// Where the call itself was made, be that within a library.
inline const Location& innermost_place(const Trace& trace, const Site& site) {
  return trace.locations[site.through.exists() ? trace.frames[site.through].location : site.location];
}

/// The interface for files that the user calls at a site.
enum class FileInterface : uint8_t { direct, hdf5, h5py, netcdf, pnetcdf, other };
FileInterface file_interface_of(const Trace& trace, SiteId site);

}  // namespace rankscope
