// Streams the events of one JSON file, in array or object form. Numbers keep their text, and so every digit.
// Text that cannot be read costs the event that holds it, and no more.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/files.hpp"
#include "base/quantity.hpp"
#include "interchange/table/tally.hpp"

namespace rankscope::chrome {

struct Argument {
  std::string_view name, value;
  bool is_nested = false;  ///< a list or an object, as it is written
};

/// Absent fields are empty. Its texts last only while it is visited.
struct Event {
  uint64_t number = 0;  ///< from 1
  std::string_view phase, name, category, pid, tid, time, duration, id, binding_point;
  bool id_is_local = false, is_mended = false;
  std::string_view bind_id, flow_in, flow_out;
  std::span<const Argument> arguments;

  std::string_view argument(std::string_view wanted) const {
    for (const Argument& one : arguments)
      if (one.name == wanted) return one.value;
    return {};
  }
};

/// What the object form says beside its events.
struct FileFacts {
  bool is_pytorch = false;
  std::string distributed_info;  ///< as JSON
  std::string base_time, host;
  std::vector<std::string> unread;  ///< members that hold other kinds of records
  uint64_t events = 0;
  std::string problem;  ///< where and why reading stopped early, or found no event
};

FileFacts parse_events(const Path& path, const std::function<void(const Event&)>& visit, Tally& skipped,
                       Tally& mended);

/// Of a time or a length in microseconds, with a decimal point or comma.
std::optional<Time> microseconds_in(std::string_view text);

}  // namespace rankscope::chrome
