// What the tests of damaged input share with the fuzzers.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope::test {

/// A log with right sizes, offsets and checksums around whatever its chunks hold, so that damage reaches
/// the decoders. Each chunk runs up to the next chunk's magic number.
std::string resealed(std::string_view log);

/// Runs and renders every command that takes one trace. A command may refuse it with an Error.
/// Gives the number that answered.
size_t run_every_command(const Trace& trace);

}  // namespace rankscope::test
