// Reads arbitrary bytes as a table of states, and as a stream of states.
//
//   cmake --preset fuzz && ninja -C build-fuzz fuzz_state_table
//   mkdir corpus && build-fuzz/tests/fuzz_state_table -max_total_time=60 corpus tests/fixtures/states
#include "app/commands/open_trace.hpp"
#include "base/error.hpp"
#include "engine/sequences/variables.hpp"
#include "format/log.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"

namespace rankscope {
namespace {

void check_holding_times(const Trace& trace) {
  std::vector<int> ranks;
  const auto all =
      sequences::read_variables(trace, Selection(trace), sequences::state_variables(trace), ranks);
  for (const sequences::Sequence& sequence : all.entities)
    for (size_t visit = 0; visit < sequence.visits.size(); ++visit)
      if (sequence.holding(visit) < 0) std::abort();
}

void read_as_state_stream(std::span<const uint8_t> bytes) {
  RawStream raw_stream{.content = static_cast<uint16_t>(format::Content::states),
                       .bytes = Column<uint8_t>::view(bytes)};
  for (const uint8_t byte : bytes) raw_stream.times.push_back(byte);
  Trace trace;
  trace.ranks.emplace_back().raw_streams.push_back(std::move(raw_stream));
  check_holding_times(trace);
}

}  // namespace
}  // namespace rankscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rankscope;
  read_as_state_stream({data, size});
  static const test::Scratch folder;
  const Path file = folder / "states.csv";
  test::replace_file(file, {reinterpret_cast<const char*>(data), size});
  try {
    const Trace trace = open_trace(file, {});
    check_holding_times(trace);
    test::run_every_command(trace);
  } catch (const Error&) {
    return 0;  // a clear refusal is a right answer
  }
  return 0;
}
