// What a rank's rows name beyond its process's definitions. Ranks are read apart, so each first numbers these
// in tables of its own, and the trace takes them in afterwards.
#pragma once

#include "trace/model/catalogue.hpp"

namespace rankscope {

struct OwnNames {
  std::vector<std::string> files;  ///< of I/O calls and faults
  std::vector<Site> sites;         ///< of I/O calls under MPI calls
  std::vector<Phase> phases;
};

/// The trace's numbers for a rank's own.
class Renumbering {
 public:
  Renumbering(Catalogue& catalogue, const OwnNames& names);
  void apply(Rank& rank) const;

 private:
  std::vector<uint32_t> files_;
  std::vector<SiteId> sites_;
  std::vector<PhaseId> phases_;
};

}  // namespace rankscope
