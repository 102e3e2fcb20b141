// Counts a file's odd records by kind, for one warning.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rankscope {

class Tally {
 public:
  /// `kind` reads as a plural. `unit` and `position`, such as "line" and 7, are kept for the first of a kind.
  void add(const std::string& kind, std::string_view unit = {}, uint64_t position = 0);
  /// Adds "LEAD: KIND (COUNT); ..." if anything was counted.
  void warn(std::string_view lead, std::vector<std::string>& warnings) const;

 private:
  struct Entry {
    uint64_t count = 0;
    std::string first;
  };
  std::map<std::string, Entry> kinds_;
  uint64_t others_ = 0;
};

/// The start of some input, safe to quote in a message.
std::string excerpt(std::string_view text, size_t longest = 60);

}  // namespace rankscope
