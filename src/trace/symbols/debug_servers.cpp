#include "trace/symbols/debug_servers.hpp"

#include <cstdlib>
#include <optional>
#include <string>

namespace rankscope {
namespace {

constexpr const char* servers_variable = "DEBUGINFOD_URLS";
std::optional<std::string> users_servers;

}  // namespace

void forbid_debug_servers() {
  if (const char* servers = std::getenv(servers_variable)) users_servers = servers;
  unsetenv(servers_variable);
}

void allow_debug_servers() {
  if (users_servers) setenv(servers_variable, users_servers->c_str(), 1);
}

}  // namespace rankscope
