// Reads arbitrary bytes as a log, as they are and with valid checksums, and runs every command on the result.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_log_reader
//   mkdir corpus && cat tests/fixtures/v1/trace/*.log > corpus/both-ranks
//   build-fuzz/tests/fuzz_log_reader -max_total_time=60 corpus
#include "base/error.hpp"
#include "features/common/feature.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"
#include "trace/logs/native.hpp"
#include "trace/logs/streams.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  static const test::Scratch folder;
  const Path file = folder / "node-1-000000.log";
  try {
    for (logs::ProcessLog& process : logs::scan_log(file, {data, size}).processes)
      logs::add_ring(process, {data, size});
    test::replace_file(file, test::resealed({reinterpret_cast<const char*>(data), size}));
    test::run_every_command(read_native(folder.path(), std::nullopt, of_all_features(&Feature::streams)));
  } catch (const Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
