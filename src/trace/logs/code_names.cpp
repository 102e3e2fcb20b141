#include "trace/logs/code_names.hpp"

#include <utility>

#include "base/runtime_libraries.hpp"
#include "trace/logs/addresses.hpp"

namespace rankscope {
namespace {

class Namer {
 public:
  Namer(const Trace& trace, Catalogue& catalogue, const SymbolTable& symbols,
        const logs::Definitions& process)
      : trace_(trace), catalogue_(catalogue), symbols_(symbols), process_(process) {}

  /// The place itself, and then the calls that were inlined to get there.
  const std::vector<LocationId>& locations(const logs::Address& address) {
    const auto [entry, is_new] = known_.try_emplace({address.module, address.offset});
    if (!is_new) return entry->second;
    const Binary binary = logs::binary_of(process_, address);
    const Symbol& symbol = symbols_.find(binary, address.offset);
    if (symbol.file.empty()) {
      entry->second = {catalogue_.location({.caller = symbol.function,
                                            .module = binary.path,
                                            .offset = binary.path.empty() ? 0 : address.offset})};
      return entry->second;
    }
    entry->second = {line_of(symbol)};
    for (const Symbol& outer : symbol.inlined_at) entry->second.push_back(line_of(outer));
    return entry->second;
  }

  /// C++'s locks and waits are inlined from its headers.
  LocationId users_location(const logs::Address& address) {
    const std::vector<LocationId>& chain = locations(address);
    const auto own = std::ranges::find_if(
        chain, [&](LocationId place) { return !lies_in_system_header(trace_.locations[place]); });
    return own != chain.end() ? *own : chain.front();
  }

  FrameId frame(FrameId parent, const logs::Frame& frame) {
    if (!frame.file.empty()) return interpreted_frame(parent, frame);
    const std::vector<LocationId>& chain = locations(frame.address);
    for (auto level = chain.rbegin(); level != chain.rend(); ++level)
      parent = catalogue_.frame(parent, *level);
    return parent;
  }

 private:
  /// Python makes a function of a comprehension, which its author takes for a part of the one around it.
  FrameId interpreted_frame(FrameId parent, const logs::Frame& frame) {
    constexpr std::array<std::string_view, 4> unnamed = {"<genexpr>", "<listcomp>", "<dictcomp>",
                                                         "<setcomp>"};
    Symbol symbol{frame.function, frame.file, "", frame.line};
    if (parent.exists() && std::ranges::count(unnamed, frame.function) > 0 &&
        process_.frames[frame.parent].file == frame.file) {
      symbol.function = trace_.locations[trace_.frames[parent].location].caller;
      parent = trace_.frames[parent].parent;
    }
    return catalogue_.frame(parent, line_of(symbol));
  }

  LocationId line_of(const Symbol& symbol) {
    return catalogue_.location(
        {.file = symbol.file, .line = symbol.line, .caller = symbol.function, .directory = symbol.directory});
  }

  const Trace& trace_;
  Catalogue& catalogue_;
  const SymbolTable& symbols_;
  const logs::Definitions& process_;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<LocationId>> known_;
};

}  // namespace

CodeNames name_code(const Trace& trace, Catalogue& catalogue, const SymbolTable& symbols,
                    const logs::Definitions& process, const logs::Address& crash) {
  Namer namer(trace, catalogue, symbols, process);
  CodeNames names{.frames = {FrameId()}, .crash = namer.locations(crash).front()};
  constexpr size_t start_up_depth = 3;  // _start and two frames of the C library
  constexpr size_t deepest = 512;
  std::vector<size_t> depths{0};
  for (const logs::Frame& frame : std::span(process.frames).subspan(1)) {
    FrameId parent = names.frames[frame.parent];
    const size_t depth = depths[frame.parent];
    if (parent.exists() &&
        (depth >= deepest || (depth <= start_up_depth &&
                              is_runtime_library(trace.locations[trace.frames[parent].location].module))))
      parent = {};
    names.frames.push_back(namer.frame(parent, frame));
    depths.push_back(depth % deepest + 1);
  }
  names.sampled = frames_of_samples(trace, process, names.frames);
  LibrarySkipper skipper(trace, catalogue, process, names.frames);
  for (const logs::Site& site : process.sites) {
    const FunctionId function = catalogue.function(site.function);
    if (site.path == 0 || site.path >= names.frames.size())
      names.drafts.push_back({{function, namer.users_location(site.address)}});
    else
      names.drafts.push_back({skipper.site(function, site.path), !site.is_unasked});
  }
  return names;
}

void name_sites(Catalogue& catalogue, Wrappers& wrappers, CodeNames& names) {
  for (const SiteDraft& draft : std::exchange(names.drafts, {}))
    names.sites.push_back(wrappers.finish(catalogue, draft));
}

void name_thread_code(const Trace& trace, Catalogue& catalogue, const logs::Definitions& process,
                      CodeNames& names) {
  const auto site_at = [&](ThreadFunction function, LocationId location = LocationId(0)) {
    return catalogue.site(catalogue.function(name_of(function)), location);
  };
  names.idle = site_at(ThreadFunction::idle);
  if (!process.main_stream) {
    names.program_start = site_at(ThreadFunction::program_start);
    names.program_end = site_at(ThreadFunction::program_end);
  }
  for (size_t number = 0; number < names.sites.size(); ++number) {
    const SiteId site = names.sites[number];
    const Construct construct = trace.function_of(site).construct;
    if (construct != Construct::none) names.thread_sites.insert(number);
    if (construct != Construct::share) continue;
    const LocationId location = trace.sites[site].location;
    names.regions[number] = {site_at(ThreadFunction::fork, location), site,
                             site_at(ThreadFunction::short_waits, location),
                             site_at(ThreadFunction::region_barrier, location)};
  }
}

}  // namespace rankscope
