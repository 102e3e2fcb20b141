// Warnings about a mesh: the first of each kind in full, and how many more there were.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rankscope::mesh {

class Complaints {
 public:
  void add(const std::string& kind, std::string sentence, uint64_t times = 1);
  std::vector<std::string> sentences() const;

 private:
  struct Complaint {
    std::string kind, sentence;
    uint64_t times = 0;
  };
  std::vector<Complaint> complaints_;
};

}  // namespace rankscope::mesh
