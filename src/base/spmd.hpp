// The processes that run one command together. All run the same code, and meet in `gather`, so all must make
// the same calls of this file and of sharing.hpp in the same order. A process on its own is the only member.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace rankscope::spmd {

/// How the members reach each other.
struct Transport {
  size_t member = 0;
  size_t size = 1;
  /// Gives each member the bytes of all, one after another. It takes their sizes.
  std::function<std::string(std::string_view own, const std::vector<uint64_t>& sizes)> gather;
};

void join(Transport transport);

/// Each member's last call. Gives the first problem that any member had.
std::optional<std::string> leave(const std::optional<std::string>& problem);

/// Thrown where a member waits for one that has left. It is no std::exception, so that none takes it for its
/// own.
struct Ended {};

/// While one exists, the process is the only member. Parallel work runs under one.
class Alone {
 public:
  Alone();
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;
  ~Alone();
};

size_t size();
size_t member();
inline bool is_leader() { return member() == 0; }

/// Consecutive items out of many.
struct Share {
  size_t first = 0, end = 0;

  size_t size() const { return end - first; }
  bool has(size_t item) const { return item >= first && item < end; }
};
Share share_of(size_t count, size_t member = spmd::member());

/// What each member gave, by member.
std::vector<std::string> gather(std::string own);

/// Each member does `work` alone. If it throws an Error on any, all throw it.
void together(const std::function<void()>& work);

/// Folders that all members see, through which they hand over large values; the first that can be written
/// serves.
void use_folders(std::vector<Path> folders);
const std::vector<Path>& folders();

/// The leader removes the file when all have left.
void remove_at_end(const Path& file);

}  // namespace rankscope::spmd
