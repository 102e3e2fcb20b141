// Reads arbitrary bytes as a probe file, and checks what the planner relies on.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_probe_file
//   mkdir corpus && cp tests/fixtures/v1/probes.toml corpus
//   build-fuzz/tests/fuzz_probe_file -max_total_time=60 corpus
#include "features/probes/plan/probe_file.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "features/probes/plan/locate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope::probes;
  try {
    for (const Definition& probe : parse_probe_file("fuzz.toml", {reinterpret_cast<const char*>(data), size}))
      if (probe.name.empty() || probe.fields.empty() || probe.every == 0 ||
          probe.first_line > probe.last_line || !std::ranges::is_sorted(probe.ranks) ||
          bare_function_name(probe.target).size() > probe.target.size())
        std::abort();
  } catch (const rankscope::Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
