#include "app/commands/option_files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"

namespace rankscope {
namespace {

constexpr size_t most_megabytes = 16;

/// It is read and not mapped, since it may be a pipe.
std::string read_bounded(const std::string& path) {
  const auto close = [](FILE* open) { std::fclose(open); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (text.size() > most_megabytes * 1'000'000)
      throw Error("{}: larger than {} MB; is it the right file?", path, most_megabytes);
  }
  if (!file || std::ferror(file.get()) != 0) throw Error("{}: cannot read: {}", path, std::strerror(errno));
  return text;
}

bool takes_presets(const Option& option) { return option.value_name.ends_with("|PRESET"); }

void expect_file_or_preset(const Command& command, const TextFile& file) {
  std::error_code problem;
  if (!takes_presets(*std::ranges::find(command.options, file.option, &Option::name)) ||
      std::filesystem::exists(file.name, problem) || problem)
    return;
  const std::vector<std::string> presets = simulation::preset_names();
  throw Error("--{}: '{}' is neither a file nor a preset ({}){}", file.option, file.name,
              show_list(presets, "or"), suggestion(file.name, presets));
}

}  // namespace

std::string read_text_file(const std::string& path) {
  constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
  std::string text = read_bounded(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error("{}: is UTF-16; save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'", path);
  if (text.find('\0') != std::string::npos)
    throw Error("{}: holds a zero byte, so it is binary or UTF-16; it must be UTF-8 text", path);
  if (text.starts_with(utf8_mark)) text.erase(0, utf8_mark.size());
  return text;
}

std::vector<TextFile> read_option_files(const Command& command, const Arguments& arguments) {
  std::vector<TextFile> files = inline_option_files(command, arguments);
  for (TextFile& file : files) {
    file.name = std::move(file.text);
    expect_file_or_preset(command, file);
    file.text = read_text_file(file.name);
  }
  return files;
}

std::vector<TextFile> inline_option_files(const Command& command, const Arguments& arguments) {
  std::vector<TextFile> files;
  for (const Option& option : command.options)
    if (option.reads_file)
      for (std::string& text : arguments.all(option.name))
        if (!takes_presets(option) || !simulation::find_preset(text))
          files.push_back({option.name, option.name, std::move(text)});
  return files;
}

}  // namespace rankscope
