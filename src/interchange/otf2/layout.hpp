// What an archive's ids mean in our model: which locations make a rank, and so on. Ranks only read it.
#pragma once

#include "interchange/otf2/definitions.hpp"
#include "interchange/otf2/extension.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope::otf2 {

struct Process {
  OTF2_LocationGroupRef id = Definitions::none;
  std::vector<OTF2_LocationRef> streams;  ///< the one that calls MPI first
};

/// The MPI ranks in order, then any other processes. A GPU belongs to the process that made its context.
std::vector<Process> find_processes(const Definitions& definitions);

struct Layout {
  struct Region {
    std::string name;
    bool is_mpi = false;
    LocationId own_place{0};
    LocationId as_caller{0};  ///< of the MPI calls that it makes, if they have no place of their own
    Construct construct = Construct::none;  ///< if it is a share of a parallel region, or a task
    std::optional<ThreadFunction> waits_in;
    bool takes_callers_place = false;  ///< as MPI's do: those of a GPU's runtime
  };
  struct Comm {
    CommId id;  ///< for a self-communicator, that of rank 0; the other ranks' follow
    bool is_self = false;
    bool has_world_ranks = false;
  };
  struct Counter {
    MetricId id;
    double scale = 1;
  };

  /// The region of an MPI or I/O record that lies in none.
  static constexpr OTF2_RegionRef no_region = OTF2_UNDEFINED_REGION;
  static constexpr OTF2_RegionRef region_of(ThreadFunction function) {
    return no_region - 1 - static_cast<uint32_t>(function);
  }

  /// Those that stand for what a GPU's stream does between its kernels.
  enum StreamRegion : OTF2_RegionRef { idle_stream = no_region - 100, copy_to_stream, copy_from_stream };

  bool is_own = false, is_eztrace = false;
  std::unordered_map<OTF2_RegionRef, Region> regions;
  std::unordered_map<OTF2_SourceCodeLocationRef, LocationId> lines;
  std::unordered_map<OTF2_CallingContextRef, LocationId> contexts;
  std::unordered_map<OTF2_CommRef, Comm> comms;
  /// MPI's own. Each is a communicator, as in our logs; none if it is on a self-communicator.
  std::unordered_map<OTF2_RmaWinRef, CommId> windows;
  std::unordered_map<OTF2_MetricRef, std::vector<Counter>> counters;
  std::unordered_map<OTF2_IoHandleRef, int32_t> file_tags;  ///< as in `Envelope::tag`
  std::unordered_map<OTF2_AttributeRef, Extra> extras;
  std::unordered_map<OTF2_ParameterRef, Note> notes;
  std::optional<OTF2_AttributeRef> pid_attribute, team_attribute;
};

/// Also fills the trace's communicators, locations, metrics and files.
Layout lay_out(const Definitions& definitions, Trace& trace, Catalogue& catalogue);

}  // namespace rankscope::otf2
