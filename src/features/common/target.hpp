// Writes where the user says, without losing a file.
#pragma once

#include <functional>

#include "base/files.hpp"
#include "features/common/command.hpp"

namespace rankscope {

struct Target {
  std::string option;  ///< that named it, such as "-o"
  Path path;
  /// The files in a folder that an earlier command of this kind wrote. Without it no folder is replaced.
  std::vector<Path> (*replaceable)(const Path& folder) = nullptr;
};

/// Throws unless the path is free, or --force was given and it holds neither the trace nor strangers' files.
void check_target(const Target& target, const Request& request);

/// `write` makes a file or folder at the path that it is given. The target appears whole or not at all.
void write_target(const Target& target, const Request& request,
                  const std::function<void(const Path&)>& write);

/// `path` itself, unless it is a folder.
std::vector<Path> files_under(const Path& path);

/// Adds --save and --force.
void add_save_options(std::vector<Option>& options, std::string help);

/// What --save names. Throws if that is no file.
Target save_target(const Request& request);

}  // namespace rankscope
