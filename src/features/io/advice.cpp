#include "features/io/advice.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope::io {

std::string advise_larger_requests(const Trace& trace, SiteId site, resources::IoLayer layer) {
  switch (file_interface_of(trace, site)) {
    case FileInterface::direct:
      return layer == resources::IoLayer::stdio ? "Move whole arrays with each call, in binary if you can."
                                                : "Gather them in a buffer, and move that at once.";
    case FileInterface::other:
      return fmt::format("Give {} more data in each call, or a larger buffer if it has such a setting.",
                         short_function(entry_of(trace, site)));
    default:
      return "Select more of the array in each call, and lay it out, or chunk it, so that what a rank "
             "selects lies "
             "together in the file.";
  }
}

std::string advise_collective(const Trace& trace, SiteId site, bool reads) {
  const auto with = [](const std::string& means) {
    return fmt::format("With {}, MPI can merge them into a few large ones.", means);
  };
  switch (file_interface_of(trace, site)) {
    case FileInterface::direct:
      return with(reads ? "a file view and MPI_File_read_all" : "a file view and MPI_File_write_all");
    case FileInterface::hdf5:
      return with("a transfer property list set by H5Pset_dxpl_mpio to H5FD_MPIO_COLLECTIVE");
    case FileInterface::h5py:
      return with("the access inside a block 'with dataset.collective'");
    case FileInterface::netcdf:
      return with("the variable set by nc_var_par_access to NC_COLLECTIVE");
    case FileInterface::pnetcdf:
      return with("PnetCDF's functions that end in _all");
    default:
      return with(fmt::format("collective I/O, if {} offers it", short_function(entry_of(trace, site))));
  }
}

}  // namespace rankscope::io
