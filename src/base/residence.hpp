// Keeps a process of rankscope-mpi from holding on to the files that all of them map. It reads much of the
// others' parts in passing, and each page would count as its own memory until it ends.
#pragma once

#include <memory>

#include "base/files.hpp"

namespace rankscope {

/// The files hold one thing between them, of which each member has its share.
std::vector<std::shared_ptr<MappedFile>> map_in_common(std::span<const Path> paths);

/// From now on, a thread gives the pages of those files back to the system whenever they pass this member's
/// share. They are mapped again when they are next read.
void hold_only_own_share(size_t members);

}  // namespace rankscope
