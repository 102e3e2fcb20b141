// Reads arbitrary bytes as the mesh streams of two ranks, and checks what every step promises.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_mesh_stream
//   mkdir corpus && build-fuzz/tests/fuzz_mesh_stream -max_total_time=60 corpus
#include "support/mesh_checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  if (size == 0) return 0;
  Trace trace;
  trace.ranks.resize(2);
  const std::span bytes(data, size);
  for (const int rank : {0, 1}) {
    const mesh::Writer writer(trace.ranks[rank]);
    trace.ranks[rank].raw_streams[0].bytes =
        Column<uint8_t>::view(rank == 0 ? bytes.first(size / 2) : bytes.subspan(size / 2));
  }
  if (!test::mesh_is_sound(trace)) std::abort();
  return 0;
}
