// Measures arbitrary bytes as an OTF2 file. The rest of reading one is libotf2's work.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_otf2_chunks
//   build-fuzz/tests/fuzz_otf2_chunks -max_total_time=60
#include <cstdlib>
#include <initializer_list>

#include "interchange/otf2/chunks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope::otf2;
  for (const uint64_t chunk_size : {64, 1 << 18})
    for (const Records records : {Records::events, Records::definitions})
      if (measure_records({data, size}, chunk_size, records).end > size) std::abort();
  return 0;
}
