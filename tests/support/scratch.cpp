#include "support/scratch.hpp"

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace rankscope::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "rankscope-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("{}: {}", name, std::strerror(errno));
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

void replace_file(const Path& path, std::string_view bytes) {
  remove(path);  // ext4 flushes a file that is truncated or renamed over
  std::ofstream(path, std::ios::binary) << bytes;
}

Path fixture(const Path& name) { return RANKSCOPE_FIXTURES / name; }

}  // namespace rankscope::test
