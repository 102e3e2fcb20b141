#include "features/hang/open_io.hpp"

#include <fmt/core.h>

#include "features/common/describe.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {
namespace {

using resources::IoCall;

std::optional<size_t> open_io_row(const resources::IoCalls& calls, int thread) {
  for (size_t index = calls.size(); index-- > 0;) {
    const IoCall& call = calls[index];
    if (std::cmp_equal(call.thread, thread) && call.is(IoCall::unfinished) && !call.mpi_call.exists())
      return index;
  }
  return {};
}

}  // namespace

std::string describe_open_io(const Trace& trace, const Position& position) {
  const resources::IoCalls calls(trace.ranks[position.rank]);
  const auto row = open_io_row(calls, position.thread);
  return row ? fmt::format("{} on {}", describe_site(trace, calls[*row].site), trace.files[calls[*row].file])
             : "";
}

std::optional<std::pair<SiteId, Time>> find_open_io(const Trace& trace, const Position& position) {
  const resources::IoCalls calls(trace.ranks[position.rank]);
  const auto row = open_io_row(calls, position.thread);
  if (!row) return {};
  return std::pair(calls[*row].site, calls.interval(*row).begin);
}

}  // namespace rankscope
