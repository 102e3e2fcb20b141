// Reads arbitrary bytes as vt loads, a METIS graph and a table of elements, and checks the mesh they give.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_loads_readers
//   mkdir corpus && build-fuzz/tests/fuzz_loads_readers -max_total_time=60 corpus tests/fixtures/loads
#include "base/error.hpp"
#include "features/mesh/loads/loads.hpp"
#include "interchange/table/reader.hpp"
#include "support/mesh_checks.hpp"
#include "support/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  static const test::Scratch folder;
  const Path file = folder / "mesh.graph";
  test::replace_file(file, {reinterpret_cast<const char*>(data), size});

  for (const InputFormat& format : {vt_input(), metis_input(), element_table_input()}) {
    try {
      if (format.layout == nullptr) {
        if (!format.recognise(file).empty() && !test::mesh_is_sound(format.read(file))) std::abort();
      } else if (const auto header = table::find_header(file, {&format.layout, 1}, {})) {
        table::Reader reader(file, *header, {});
        if (!test::mesh_is_sound(format.read_table(reader))) std::abort();
      }
    } catch (const Error&) {
      continue;  // a clear refusal is a right answer
    }
  }
  return 0;
}
