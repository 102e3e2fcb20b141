// The keys of a machine and their values as text, which machine files and `set_key` share.
#pragma once

#include <string_view>

#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

/// A key with its value. A list's items are separated by commas.
struct KeyValue {
  std::string key;  ///< in lower case
  std::string value;
  std::string place;          ///< opens its errors
  bool may_multiply = false;  ///< a value like "x2" is allowed
};

struct CostKey {
  const char* name;
  double Costs::* member;
  bool is_rate;  ///< written as a bandwidth, and kept as the time of a byte
};

inline constexpr CostKey cost_keys[] = {{"latency", &Costs::latency, false},
                                        {"bandwidth", &Costs::per_byte, true},
                                        {"send_overhead", &Costs::send_overhead, false},
                                        {"receive_overhead", &Costs::receive_overhead, false},
                                        {"send_bandwidth", &Costs::send_per_byte, true},
                                        {"receive_bandwidth", &Costs::receive_per_byte, true}};

inline constexpr const char* placement_names[] = {"recorded", "block", "cyclic"};

/// Each returns false if the key is not one of its own, and throws if the value is wrong.
bool set_machine_key(Machine& machine, const KeyValue& entry);
bool set_network_key(Network& network, const KeyValue& entry);
bool set_cost_key(Costs& costs, const KeyValue& entry);

/// The keys that those take, followed by `others`.
std::vector<std::string> machine_key_names(const std::vector<std::string>& others = {});
std::vector<std::string> network_key_names(const std::vector<std::string>& others = {});
std::vector<std::string> cost_key_names(const std::vector<std::string>& others = {});

[[noreturn]] void refuse_key(const KeyValue& entry, const std::vector<std::string>& known);

}  // namespace rankscope::simulation
