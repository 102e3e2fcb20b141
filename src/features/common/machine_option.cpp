#include "features/common/machine_option.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"

namespace rankscope {

std::optional<simulation::Machine> machine_given_by(const Request& request, const std::string& option) {
  const auto file = std::ranges::find(request.files, option, &TextFile::option);
  if (file != request.files.end()) return simulation::parse_machine(printable(file->name), file->text);
  const auto name = request.arguments.text(option);
  return name ? simulation::find_preset(*name) : std::nullopt;
}

}  // namespace rankscope
