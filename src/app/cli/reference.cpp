// `rankscope reference` on the command line.
#include "app/cli/reference.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"

namespace rankscope {
namespace {

struct ReferenceFormat {
  const char* name;
  std::string (*render)(const std::vector<Subcommand>&);
};

constexpr std::array<ReferenceFormat, 5> reference_formats = {{{"markdown", markdown_reference},
                                                               {"json", json_reference},
                                                               {"man", manual_page},
                                                               {"bash", bash_completion},
                                                               {"zsh", zsh_completion}}};

int print_reference(const std::vector<Subcommand>& subcommands, const Arguments& arguments) {
  std::vector<std::string> names;
  std::ranges::transform(reference_formats, std::back_inserter(names), &ReferenceFormat::name);
  const std::string name = arguments.choice("format", names).value_or(names.front());
  const std::string text =
      reference_formats[std::ranges::find(names, name) - names.begin()].render(subcommands);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write the reference: {}", std::strerror(errno));
  return 0;
}

}  // namespace

Subcommand reference_subcommand(const std::vector<Subcommand>& all) {
  return {.name = "reference",
          .help = "Describe every command and option: as a page, as data, or as shell completion",
          .options = {{"format", "FORMAT", "markdown (the default), json, man, bash or zsh"}},
          .fewest_operands = 0,
          .most_operands = 0,
          .run = [&all](const auto& /*operands*/, const Arguments& arguments) {
            return print_reference(all, arguments);
          }};
}

}  // namespace rankscope
