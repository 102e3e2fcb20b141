// Reads arbitrary bytes as a saved model, then reports, draws and generates from it.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_model_reader
//   mkdir corpus && cp tests/fixtures/model/* corpus
//   build-fuzz/tests/fuzz_model_reader -max_total_time=60 corpus
#include "base/error.hpp"
#include "features/states/model/model.hpp"
#include "features/states/model/model_file.hpp"
#include "report/render.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  Request request{.files = {{"load", "fuzz.json", {reinterpret_cast<const char*>(data), size}}}};
  request.arguments.add("generate", "200");
  try {
    const Modelled made = make_model(request);
    render_json(made.report, {}, [](std::string_view) {});
    model_graphviz(*made.model);
    model_json(*made.model);
  } catch (const Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
