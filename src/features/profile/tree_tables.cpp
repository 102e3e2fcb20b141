#include "features/profile/tree_tables.hpp"

#include "base/names.hpp"
#include "features/common/describe.hpp"

namespace rankscope {
namespace {

Cell calls_cell(const TreeNode& node) { return node.calls > 0 ? Cell(node.calls) : Cell(); }

/// Does nearly all of its time go to one child, which is no MPI call? That child comes next.
bool only_passes_on(const std::vector<TreeNode>& tree, size_t id) {
  return id + 1 < tree.size() && tree[id + 1].parent == id && !tree[id + 1].is_mpi &&
         tree[id + 1].total >= tree[id].total - tree[id].total / 32;
}

/// The middle of a chain of such functions tells nothing.
bool is_elided(const std::vector<TreeNode>& tree, size_t id) {
  return id > 0 && only_passes_on(tree, id - 1) && only_passes_on(tree, id) && only_passes_on(tree, id + 1);
}

/// In the tree's order. No node costs more than its parent, so the ancestors of each are among them.
std::vector<size_t> costliest(const std::vector<TreeNode>& tree, size_t rows) {
  Time all = 0;
  for (const TreeNode& node : tree) all += node.self;
  std::vector<size_t> chosen;
  for (size_t id = 0; id < tree.size(); ++id)
    if (tree[id].total > all / 100 && !is_elided(tree, id)) chosen.push_back(id);
  std::ranges::stable_sort(chosen, std::greater(), [&](size_t id) { return tree[id].total; });
  chosen.resize(std::min(chosen.size(), rows));
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

Table tree_table(const Trace& trace, const std::vector<TreeNode>& tree, size_t ranks) {
  Table table{"tree",
              "Call tree, summed over ranks",
              {{"id", Unit::number},
               {"parent", Unit::number},
               {"depth", Unit::number, 3},
               {"name", Unit::function},
               {"site", Unit::site, 1},
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"self_s", Unit::seconds},
               {"mpi", Unit::plain, Field::never_in_text},
               {"caller", Unit::function, Field::never_in_text}}};
  table.in_text = false;
  add_spread_fields(table);
  for (const TreeNode& node : tree) {
    const Location& location = trace.locations[node.location];
    table.rows.push_back({table.rows.size(), node.parent.exists() ? Cell(uint32_t{node.parent}) : Cell(),
                          node.depth, node.name, site_cell(location), calls_cell(node), seconds(node.total),
                          seconds(node.self), node.is_mpi, caller_cell(location)});
    node.spread.add_cells(table.rows.back(), ranks);
  }
  return table;
}

Table outline_table(const Trace& trace, const std::vector<TreeNode>& tree, size_t rows) {
  Table table{"outline",
              "Call tree, its costliest branches",
              {{"name"},
               {"site", Unit::site, 2},
               {"calls", Unit::count, 1},
               {"total_s", Unit::seconds},
               {"self_s", Unit::seconds},
               {"caller", Unit::function, Field::never_in_text}}};
  table.when_empty = "";
  const std::vector<size_t> chosen = costliest(tree, rows);
  if (std::ranges::all_of(chosen, [&](size_t id) { return tree[id].depth == 0 && !tree[id].is_off_cpu; }))
    return table;
  std::vector<size_t> open_depths;
  for (const size_t id : chosen) {
    const TreeNode& node = tree[id];
    while (!open_depths.empty() && open_depths.back() >= node.depth) open_depths.pop_back();
    const bool skips = !open_depths.empty() && open_depths.back() + 1 < node.depth;
    const Location& location = trace.locations[node.location];
    table.rows.push_back(
        {std::string(2 * open_depths.size(), ' ') + (skips ? "... " : "") + short_function(node.name),
         site_cell(location), calls_cell(node), seconds(node.total), seconds(node.self),
         caller_cell(location)});
    open_depths.push_back(node.depth);
  }
  return table;
}

}  // namespace rankscope
