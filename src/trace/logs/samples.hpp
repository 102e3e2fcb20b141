// What a process recorded beside its calls: samples, counters, phases, pauses and its mesh.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// By the system's id. Threads that made MPI calls keep their numbers, and those that only set states follow.
std::map<uint64_t, uint32_t> thread_numbers(const logs::Process& process);

/// The stream's bytes, with no times yet.
RawStream raw_stream_of(const logs::Process& process, const logs::Stream& stream);

/// After the rank's calls. Ranks may be done in parallel. Gives the number of samples that were lost.
uint64_t decode_samples(Rank& rank, const logs::Process& process, const ProcessNames& names);

/// After all ranks' samples, whose readings hold a `format::Counter` in place of a metric until then.
void name_counters(Trace& trace, Catalogue& catalogue);

/// Keeps the whole steps of the process's mesh stream, if it has any.
void add_mesh_raw_stream(Rank& rank, const logs::Process& process, const TickScale& scale);

/// Fills in the rank's phases and pauses. Gives a warning about the first mark that did not nest, or "".
std::string add_phases(Catalogue& catalogue, Rank& rank, const logs::Definitions& process,
                       const ProcessNames& names, const std::vector<PhaseMark>& marks);

}  // namespace rankscope
