// Partitioned sends and receives. Their requests are kept apart from all others, since many threads may mark
// or poll partitions at once, while another has taken the request out to wait for it.
#pragma once

#include "format/records.hpp"

namespace rankscope::recorder {

/// The bits of `format::partitioned` for the next request that is made with this envelope.
[[gnu::noinline]] int64_t next_partitioned(const format::Tuple& operation);

/// At each MPI_Start of the request with that key.
void note_partitioned_start(uint64_t key, format::RequestName name);

}  // namespace rankscope::recorder
