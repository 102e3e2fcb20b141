// Streams the events of one JSON file, in array or object form. Numbers keep their text, and so every digit.
#pragma once

#include <functional>

#include "base/files.hpp"

namespace rankscope::chrome {

constexpr size_t deepest_json = 256;

struct Argument {
  std::string name, value;
};

/// Absent fields are empty.
struct Event {
  uint64_t number = 0;  ///< from 1
  std::string phase, name, category, pid, tid, time, duration, id, binding_point;
  bool id_is_local = false;
  std::string bind_id, flow_in, flow_out;
  std::vector<Argument> arguments;  ///< but not those that are lists or objects

  std::string_view argument(std::string_view wanted) const;
};

/// What the object form says beside its events.
struct FileFacts {
  bool is_pytorch = false;
  std::string rank, world_size, base_time, host;
  std::vector<std::string> unread;  ///< members that hold other kinds of records
  uint64_t events = 0;
  std::string problem;  ///< where and why reading stopped early, if it did
};

FileFacts parse_events(const Path& path, const std::function<void(const Event&)>& visit);

}  // namespace rankscope::chrome
