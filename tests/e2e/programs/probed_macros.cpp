// The probe macros in C++, in a program without MPI.
#include <rankscope/rankscope.hpp>

int main() {
  const std::string name = "mesh";
  RANKSCOPE_PROBE("typed", RANKSCOPE_VALUE("size", name.size()), RANKSCOPE_VALUE("ratio", 0.5F),
                  RANKSCOPE_VALUE("name", name), RANKSCOPE_VALUE("word", "text"));
  RANKSCOPE_PROBE("unsigned", RANKSCOPE_VALUE("most", UINT64_MAX));
}
