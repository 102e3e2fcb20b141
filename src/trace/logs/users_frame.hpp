// Finds, on the path to each call, the place in the user's own code.
#pragma once

#include "trace/logs/definitions.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope {

/// A site of one process, before those of all processes have shown which functions are wrappers.
struct SiteDraft {
  Site site;
  bool keeps_callers = true;  ///< else only the caller of a wrapper stays
};

bool lies_in_system_header(const Location& location);
bool is_openmp_runtime(std::string_view module);

/// For each of the process's `frames`, the one that a sample there counts for. Under Python that is the line
/// of the script, unless the package or library below it calls MPI, and so is the parallel program itself.
/// There is none for a sample in a construct that OMPT has reported, since its time is known exactly.
std::vector<FrameId> frames_of_samples(const Trace& trace, const logs::Definitions& process,
                                       std::span<const FrameId> frames);

/// Steps out of libraries. `frames` has the trace's frame for each of the process's.
class LibrarySkipper {
 public:
  LibrarySkipper(const Trace& trace, Catalogue& catalogue, const logs::Definitions& process,
                 std::span<const FrameId> frames);

  /// For a call whose own frame is `path`.
  Site site(FunctionId function, uint64_t path);

 private:
  const Location& location_of(uint64_t frame) const;
  bool is_library(uint64_t frame, bool has_lines_above) const;

  const Trace& trace_;
  Catalogue& catalogue_;
  const logs::Definitions& process_;
  std::span<const FrameId> frames_;
  uint64_t petsc_module_ = 0;
};

/// A wrapper is a function under which the program calls just one MPI function, and which is called from
/// several lines. Of wrappers within each other, the one with the most such lines counts. Failing those, the
/// innermost routine of several MPI functions counts as one, such as a halo exchange.
class Wrappers {
 public:
  explicit Wrappers(const Trace& trace) : trace_(trace) {}

  void add(const SiteDraft& draft);
  /// Once all are added.
  SiteId finish(Catalogue& catalogue, const SiteDraft& draft);

 private:
  struct Use {
    FunctionId function;
    bool is_mixed = false;
    std::set<uint32_t> calling_lines;
  };
  struct Caller {
    FrameId frame;
    bool is_stage = false;  ///< it calls a routine of several MPI functions
  };
  using Key = std::tuple<uint32_t, uint32_t, uint32_t>;

  /// Calls `visit(use, the line that called it)` from the inside out, while that gives true.
  template <class Visit>
  void climb(const Site& site, const Visit& visit);
  bool concerns(const SiteDraft& draft) const;

  const Trace& trace_;
  std::map<std::tuple<std::string, std::string, std::string>, Use> uses_;  ///< by function, file and module
  std::map<Key, std::optional<Caller>> callers_;                           ///< by function, location and path
};

}  // namespace rankscope
