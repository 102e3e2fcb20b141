#include "trace/logs/users_frame.hpp"

#include <cctype>

#include "base/runtime_libraries.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// As in H5Dwrite, or MatMult.
bool has_prefix(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           (std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0 || name[prefix.size()] == '_');
  });
}

std::string_view path_of(const logs::Definitions& process, uint64_t module) {
  const auto found = process.modules.find(module);
  return found != process.modules.end() ? found->second.path : std::string_view();
}

/// For each frame: is it within LLVM's or Intel's runtime, below a call that OMPT reports? The exceptions
/// are the calls that hand out chunks, and those of `ordered depend`.
std::vector<bool> find_reported(const Trace& trace, const logs::Definitions& process,
                                std::span<const FrameId> frames) {
  std::vector<bool> reported(frames.size());
  const auto is_construct = [](const logs::Site& site) {
    return construct_named(site.function) != Construct::none;
  };
  if (std::ranges::none_of(process.sites, is_construct)) return reported;
  std::vector<bool> in_runtime(frames.size());
  for (size_t number = 1; number < frames.size(); ++number) {
    const logs::Frame& frame = process.frames[number];
    const std::string_view path = path_of(process, frame.address.module);
    const std::string_view name = trace.locations[trace.frames[frames[number]].location].caller;
    if (in_runtime[frame.parent] && is_runtime_library(path)) {
      in_runtime[number] = true;
      reported[number] = reported[frame.parent];
    } else if (is_openmp_runtime(path)) {
      in_runtime[number] = true;
      reported[number] = path.find("libgomp") == std::string_view::npos &&
                         !name.starts_with("__kmpc_dispatch") &&
                         name.find("doacross") == std::string_view::npos;
    }
  }
  return reported;
}

}  // namespace

bool lies_in_system_header(const Location& location) {
  return location.file.starts_with("/usr/include/") ||
         location.file.find("/include/c++/") != std::string::npos ||
         location.file.find("/include/boost/") != std::string::npos;
}

bool is_openmp_runtime(std::string_view module) {
  module.remove_prefix(module.rfind('/') + 1);
  return module.starts_with("libgomp") || module.starts_with("libomp.") || module.starts_with("libomp-") ||
         module.starts_with("libiomp5");
}

std::vector<FrameId> frames_of_samples(const Trace& trace, const logs::Definitions& process,
                                       std::span<const FrameId> frames) {
  std::set<uint64_t> parallel_modules;
  std::set<std::string_view> parallel_packages;
  for (const logs::Site& site : process.sites) {
    const FunctionClass kind = classify_function(site.function);
    if (!is_mpi(kind) || kind == FunctionClass::init || kind == FunctionClass::finalize) continue;
    parallel_modules.insert(site.address.module);
    uint64_t frame = site.path < frames.size() ? site.path : 0;
    while (frame != 0 && process.frames[frame].file.empty()) frame = process.frames[frame].parent;
    parallel_packages.insert(python_package_of(process.frames[frame].file));
  }
  parallel_packages.erase("");

  enum class Within : uint8_t { compiled, installed, script };
  std::vector<Within> within(frames.size(), Within::compiled);
  std::vector<FrameId> named(frames.begin(), frames.end());
  for (size_t number = 1; number < frames.size(); ++number) {
    const logs::Frame& frame = process.frames[number];
    const Within above = within[frame.parent];
    if (!frame.file.empty()) {
      const bool is_own =
          !is_installed_python(frame.file) || parallel_packages.contains(python_package_of(frame.file));
      within[number] = is_own || above == Within::script ? Within::script : Within::installed;
      if (!is_own && above == Within::script) named[number] = named[frame.parent];
    } else if (above != Within::compiled) {
      const std::string_view path = path_of(process, frame.address.module);
      const bool has_lines = !trace.locations[trace.frames[frames[number]].location].file.empty();
      if (parallel_modules.contains(frame.address.module) || (has_lines && !is_installed_python(path)))
        continue;
      within[number] = above;
      named[number] = named[frame.parent];
    }
  }
  const std::vector<bool> reported = find_reported(trace, process, frames);
  for (size_t number = 1; number < frames.size(); ++number)
    if (reported[number]) named[number] = {};
  return named;
}

LibrarySkipper::LibrarySkipper(const Trace& trace, Catalogue& catalogue, const logs::Definitions& process,
                               std::span<const FrameId> frames)
    : trace_(trace), catalogue_(catalogue), process_(process), frames_(frames) {
  for (const logs::Site& site : process.sites)
    if (site.function.starts_with("MPI_") && site.path > 0 && site.path < frames.size() &&
        has_prefix(location_of(site.path).caller, {"Petsc"}))
      petsc_module_ = process.frames[site.path].address.module;
}

const Location& LibrarySkipper::location_of(uint64_t frame) const {
  return trace_.locations[trace_.frames[frames_[frame]].location];
}

bool LibrarySkipper::is_library(uint64_t frame, bool has_lines_above) const {
  const Location& location = location_of(frame);
  if (!process_.frames[frame].file.empty()) return is_installed_python(location.file);
  const uint64_t number = process_.frames[frame].address.module;
  const std::string_view path = path_of(process_, number);
  if (is_known_library(path) || is_runtime_library(path) || lies_in_system_header(location) ||
      (path != process_.executable &&
       (is_installed_python(path) || (location.file.empty() && has_lines_above))))
    return true;
  // Linked statically, a library shows only by its names.
  return has_prefix(location.caller, {"H5"}) ||
         (number == petsc_module_ &&
          has_prefix(location.caller, {"Petsc", "Vec", "Mat", "KSP", "PC", "SNES", "TS", "DM", "IS", "Tao"}));
}

Site LibrarySkipper::site(FunctionId function, uint64_t path) {
  constexpr size_t deepest = 512;
  std::vector<uint64_t> chain;  // innermost first
  size_t outermost_line = 0;
  for (uint64_t frame = path; frame != 0 && chain.size() < deepest; frame = process_.frames[frame].parent) {
    if (!location_of(frame).file.empty() && !is_installed_python(location_of(frame).file))
      outermost_line = chain.size();
    chain.push_back(frame);
  }
  size_t own = 0;
  while (own < chain.size() && is_library(chain[own], own < outermost_line)) ++own;
  const Frame call = trace_.frames[frames_[path]];
  if (own == 0 || own == chain.size()) return {function, call.location, call.parent};

  // The entry is the outermost function with a name, and not one that was inlined into it.
  size_t entry = own - 1;
  while (entry > 0 && location_of(chain[entry]).caller.empty()) --entry;
  FrameId outer = frames_[chain[entry]];
  while (trace_.frames[outer].parent.exists() && trace_.frames[outer].parent != frames_[chain[entry + 1]])
    outer = trace_.frames[outer].parent;
  const Frame users = trace_.frames[frames_[chain[own]]];
  const FrameId root = catalogue_.frame({}, trace_.frames[outer].location);
  return {function, users.location, users.parent, catalogue_.frame(root, call.location)};
}

bool Wrappers::concerns(const SiteDraft& draft) const {
  return !draft.keeps_callers && is_mpi(trace_.functions[draft.site.function].kind);
}

template <class Visit>
void Wrappers::climb(const Site& site, const Visit& visit) {
  for (Frame frame{site.callers, site.location}; frame.parent.exists(); frame = trace_.frames[frame.parent]) {
    const Location& location = trace_.locations[frame.location];
    if (location.caller.empty() || !visit(uses_[{location.caller, location.file, location.module}],
                                          trace_.frames[frame.parent].location))
      return;
  }
}

void Wrappers::add(const SiteDraft& draft) {
  const Site& site = draft.site;
  if (!concerns(draft) || !callers_.try_emplace({site.function, site.location, site.callers}).second) return;
  climb(site, [&](Use& use, LocationId line) {
    use.is_mixed = use.is_mixed || (use.function.exists() && use.function != site.function);
    use.function = site.function;
    use.calling_lines.insert(line);
    return true;
  });
}

SiteId Wrappers::finish(Catalogue& catalogue, const SiteDraft& draft) {
  const Site& site = draft.site;
  if (!concerns(draft))
    return catalogue.site(site.function, site.location, draft.keeps_callers ? site.callers : FrameId(),
                          site.through);
  std::optional<Caller>& caller = callers_[{site.function, site.location, site.callers}];
  if (!caller) {
    size_t most = 2;
    LocationId chosen;
    bool is_stage = false;
    climb(site, [&](const Use& use, LocationId line) {
      if (use.is_mixed && chosen.exists()) return false;
      if (use.calling_lines.size() >= most)
        std::tie(most, chosen, is_stage) = std::tuple(use.calling_lines.size(), line, use.is_mixed);
      return !use.is_mixed;
    });
    caller = Caller{chosen.exists() ? catalogue.frame({}, chosen) : FrameId(), is_stage};
  }
  const SiteId plain =
      caller->is_stage ? catalogue.site(site.function, site.location, {}, site.through) : SiteId();
  return catalogue.site(site.function, site.location, caller->frame, site.through, plain);
}

}  // namespace rankscope
