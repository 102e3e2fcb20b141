// Reads arbitrary bytes as measurements, in CSV or Extra-P's text, and runs every command on the result.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_measurement_readers
//   mkdir corpus && build-fuzz/tests/fuzz_measurement_readers corpus tests/fixtures/measurements
#include "base/error.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  static const test::Scratch folder;
  const Path file = folder / "measurements.txt";
  test::replace_file(file, std::string_view(reinterpret_cast<const char*>(data), size));

  for (const InputFormat& format : {extrap_input(), measurement_table_input()}) {
    try {
      if (!format.recognise(file).empty()) test::run_every_command(format.read(file));
    } catch (const Error&) {
      continue;  // a clear refusal is a right answer
    }
  }
  return 0;
}
