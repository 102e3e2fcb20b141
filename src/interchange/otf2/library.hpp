// libotf2's handles and failures, in C++ terms.
#pragma once

#include <otf2/otf2.h>

#include <memory>
#include <optional>

#include "base/files.hpp"

namespace rankscope::otf2 {

/// From now on the library's messages are kept for `last_problem`, and not printed.
void capture_messages();

/// The first cause that the library gave on this thread since the last call.
std::string last_problem();
bool has_problem();

/// Throws "FILE: cannot ACTION: cause" unless the library succeeded.
void check(OTF2_ErrorCode code, const Path& file, std::string_view action);

template <class T>
T* checked(T* handle, const Path& file, std::string_view action) {
  check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID, file, action);
  return handle;
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};
template <class T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

/// An archive that is open for reading, by one thread.
class Archive {
 public:
  explicit Archive(Path anchor);

  OTF2_Reader* reader() const { return reader_.get(); }
  Path definitions_file() const { return Path(anchor_).replace_extension(".def"); }
  Path file_of(OTF2_LocationRef location, std::string_view extension) const;
  std::string creator() const;

  /// How many events the file holds whole, if it is cut or malformed before its end mark.
  std::optional<uint64_t> events_before_cut(const Path& file) const;
  /// Throws if the file is cut or malformed before its end mark.
  void check_definitions(const Path& file) const;

 private:
  Path anchor_;
  Owned<OTF2_Reader, OTF2_Reader_Close> reader_;
  uint64_t event_chunk_ = 0, definition_chunk_ = 0;
};

}  // namespace rankscope::otf2
