// Files for tests.
#pragma once

#include "base/files.hpp"

namespace rankscope::test {

/// A new temporary folder, which is removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

/// Much quicker than `write_file` on a real disk, for tests that write thousands of variants.
void replace_file(const Path& path, std::string_view bytes);

/// A path within tests/fixtures.
Path fixture(const Path& name);

}  // namespace rankscope::test
