#include "support/scratch.hpp"

#include <cstdlib>
#include <cstring>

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

Path fixture(const Path& name) { return RANKSCOPE_FIXTURES / name; }

}  // namespace rankscope::test
