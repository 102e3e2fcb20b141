// One rank's LBDatafile, as DARMA/vt writes it: JSON, plain or compressed with Brotli.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/files.hpp"

namespace rankscope::loads {

/// An `id` is unique in the run, but a `seq_id` only in its collection.
struct VtName {
  uint64_t number = 0;
  std::optional<uint64_t> collection;  ///< there for a `seq_id`
};

struct VtTask {
  VtName name;
  bool is_migratable = true;
  double seconds = 0, bytes = 0;
  std::vector<float> index;
};

struct VtMessage {
  std::optional<VtName> from, to;  ///< nothing for a node
  double bytes = 0;
};

struct VtPhase {
  std::vector<VtTask> tasks;
  std::vector<VtMessage> messages;
};

struct VtFile {
  std::optional<uint64_t> rank;                              ///< from its metadata
  std::map<int64_t, std::shared_ptr<const VtPhase>> phases;  ///< with those marked as repeats
};

bool is_vt_file(const Path& path);
VtFile read_vt_file(const Path& path);

}  // namespace rankscope::loads
