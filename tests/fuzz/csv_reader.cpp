// Reads arbitrary bytes as a .csv file, and runs every command on the result.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_csv_reader
//   mkdir corpus && build-fuzz/tests/fuzz_csv_reader -max_total_time=60 corpus tests/fixtures/csv
#include "app/commands/open_trace.hpp"
#include "base/error.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  static const test::Scratch folder;
  const Path file = folder / "trace.csv";
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  test::replace_file(file, bytes);

  try {
    test::run_every_command(open_trace(file, {}));
  } catch (const Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
