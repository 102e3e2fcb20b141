#include "trace/model/ownership.hpp"

#include <map>

#include "base/names.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

bool begins_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

const Location& entry_place(const Trace& trace, FrameId frame) {
  while (trace.frames[frame].parent.exists()) frame = trace.frames[frame].parent;
  return trace.locations[trace.frames[frame].location];
}

}  // namespace

bool is_known_library(std::string_view path) {
  return begins_with_any(
      lower_case(short_site(path)),
      {"libhdf5",      "libnetcdf", "libpnetcdf",   "libadios",   "libcgns",   "libpio",      "libpetsc",
       "libslepc",     "libhypre",  "libtrilinos_", "libtpetra",  "libepetra", "libteuchos",  "libzoltan",
       "libscalapack", "libblacs",  "libmkl_",      "libelpa",    "libfftw3",  "libparmetis", "libptscotch",
       "libsuperlu",   "libmumps",  "libdmumps",    "libzmumps",  "libsmumps", "libcmumps",   "libparpack",
       "libsundials",  "libp4est",  "libsc.so",     "libsc-",     "libboost_", "libcaf_",     "libarmci",
       "libga.so",     "libga-",    "libdeal.ii",   "libdeal_ii", "libsci_",   "libz.so"});
}

bool is_installed_python(std::string_view file) {
  if (file.starts_with('<'))
    return !begins_with_any(file, {"<stdin>", "<string>", "<ipython", "<python-input"});
  const auto has = [&](const char* part) { return file.find(part) != std::string_view::npos; };
  const size_t name = file.rfind('/') + 1;
  const bool only_starts =
      file.substr(0, name).ends_with("/bin/") && file.find('.', name) == std::string_view::npos;
  return only_starts || !python_package_of(file).empty() || has("/lib/python3") || has("/lib64/python3");
}

std::string_view python_package_of(std::string_view file) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"})
    if (const size_t at = file.find(folder); at != std::string_view::npos) {
      file.remove_prefix(at + folder.size());
      return file.substr(0, file.find_first_of("/."));
    }
  return {};
}

std::string entry_of(const Trace& trace, SiteId site) {
  const FrameId through = trace.sites[site].through;
  if (!through.exists()) return "";
  const Location& entry = entry_place(trace, through);
  // A method's name says little without its package.
  if (const std::string_view package = python_package_of(entry.file); !package.empty())
    return std::string(package) + "." + entry.caller;
  return entry.caller.empty() ? short_site(entry.module.empty() ? entry.file : entry.module) : entry.caller;
}

ShownSite as_shown(const Trace& trace, SiteId site) {
  const Site& own = trace.sites[site];
  return {own.function, own.location, own.callers, entry_of(trace, site)};
}

std::vector<SiteId> sites_as_shown(const Trace& trace) {
  std::map<ShownSite, SiteId> first;
  std::vector<SiteId> shown;
  shown.reserve(trace.sites.size());
  for (SiteId site(0); site < trace.sites.size(); ++site)
    shown.push_back(trace.sites[site].through.exists() && is_mpi(trace.function_of(site).kind)
                        ? first.try_emplace(as_shown(trace, site), site).first->second
                        : site);
  return shown;
}

FileInterface file_interface_of(const Trace& trace, SiteId site) {
  const std::string entry = lower_case(short_function(entry_of(trace, site)));
  if (entry.empty()) return FileInterface::direct;
  if (entry.starts_with("h5py.")) return FileInterface::h5py;
  if (begins_with_any(entry, {"h5", "libhdf5"})) return FileInterface::hdf5;
  if (begins_with_any(entry, {"ncmpi", "nfmpi", "nf90mpi", "pnetcdf", "libpnetcdf"}))
    return FileInterface::pnetcdf;
  return begins_with_any(entry, {"nc_", "nf_", "nf90", "netcdf", "libnetcdf"}) ? FileInterface::netcdf
                                                                               : FileInterface::other;
}

}  // namespace rankscope
