// A command's options, described once for flags, help and every other front end.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/quantity.hpp"

namespace rankscope {

struct Option {
  std::string name;        ///< without dashes
  std::string value_name;  ///< such as "TIME"; empty for a switch
  std::string help;
  char letter = 0;  ///< of a short form
  bool repeats = false;
  bool reads_file = false;   ///< its value names a text file, which the front end puts in the request
  bool writes_file = false;  ///< so no server takes it, and under rankscope-mpi the leader works alone
  bool is_body = false;      ///< over HTTP, the body of a POST is a value of it
};

/// The options that were given, as they were typed.
class Arguments {
 public:
  void add(const std::string& name, std::string value = "") { values_[name].push_back(std::move(value)); }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;

  // Each of these throws if the value is malformed.
  std::optional<std::string> text(const std::string& name) const;
  std::optional<Time> time(const std::string& name) const;
  std::optional<int64_t> integer(const std::string& name, int64_t lowest, int64_t highest) const;
  std::optional<std::string> choice(const std::string& name, const std::vector<std::string>& choices) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace rankscope
