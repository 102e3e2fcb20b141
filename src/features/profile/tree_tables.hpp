// The call tree as tables: whole for programs, and pruned and indented for people.
#pragma once

#include "features/profile/call_tree.hpp"
#include "report/report.hpp"

namespace rankscope {

Table tree_table(const Trace& trace, const std::vector<TreeNode>& tree, size_t ranks);

/// At most `rows` of the costliest nodes. Empty if none of them lies under another.
Table outline_table(const Trace& trace, const std::vector<TreeNode>& tree, size_t rows);

}  // namespace rankscope
