// Reads arbitrary bytes as measurements, in CSV or Extra-P's formats, and fits laws to them.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_measurement_readers
//   mkdir corpus && build-fuzz/tests/fuzz_measurement_readers corpus tests/fixtures/measurements
#include "app/commands/commands.hpp"
#include "base/error.hpp"
#include "report/render.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  static const test::Scratch folder;
  const Path file = folder / "measurements.txt";
  test::replace_file(file, std::string_view(reinterpret_cast<const char*>(data), size));

  try {
    const Request request{.other_files = {file}};
    const Report report = run_command(*find_command("scaling"), request);
    for (const auto render : {render_text, render_json})
      render(report, {.limit = 50}, [](std::string_view) {});
  } catch (const Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
