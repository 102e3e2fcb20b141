#include "trace/logs/own_names.hpp"

#include "trace/model/io_calls.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {

Renumbering::Renumbering(Catalogue& catalogue, const OwnNames& names) {
  for (const std::string& file : names.files) files_.push_back(catalogue.file(file));
  for (const Site& site : names.sites)
    sites_.push_back(catalogue.site(site.function, site.location, site.callers, site.through));
  for (const Phase& phase : names.phases)
    phases_.push_back(catalogue.phase(phase.parent.exists() ? phases_[phase.parent] : PhaseId(), phase.name));
}

void Renumbering::apply(Rank& rank) const {
  for (resources::Fault& fault : resources::rows_to_change<resources::Fault>(rank))
    fault.region = files_[fault.region];
  for (resources::IoCall& call : resources::rows_to_change<resources::IoCall>(rank)) {
    call.file = files_[call.file];
    if (call.is_child()) call.site = sites_[call.site];
  }
  for (PhaseVisit& visit : rank.phases) visit.phase = phases_[visit.phase];
}

}  // namespace rankscope
