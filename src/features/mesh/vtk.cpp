#include "features/mesh/vtk.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/history/measures.hpp"

namespace rankscope {
namespace {

std::string xml_attribute(const std::string& text) {
  std::string safe;
  for (const char letter : printable(text))
    safe += std::string_view("<>&\"").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("&#{};", int{letter});
  return safe;
}

/// A box gives those of a quadrilateral or a hexahedron, and an element without a position none.
std::vector<mesh::Point> corners_of_cell(const mesh::Graph& graph, size_t element) {
  if (!graph.has_position(element)) return {};
  if (!graph.first_corner.empty() && graph.first_corner[element] < graph.first_corner[element + 1])
    return {graph.corners.begin() + graph.first_corner[element],
            graph.corners.begin() + graph.first_corner[element + 1]};
  std::vector<mesh::Point> corners(graph.dimensions == 3 ? 8 : 4, graph.centres[element]);
  for (size_t corner = 0; corner < corners.size(); ++corner) {
    const std::array<bool, 3> is_high = {corner % 4 == 1 || corner % 4 == 2, corner % 4 >= 2, corner >= 4};
    for (int axis = 0; axis < graph.dimensions; ++axis)
      corners[corner][axis] += graph.extents[element][axis] / (is_high[axis] ? 2 : -2);
  }
  return corners;
}

/// VTK's numbers for an empty cell, triangle, quadrilateral, tetrahedron, pyramid, wedge, hexahedron, and
/// loose points.
int vtk_cell_type(int dimensions, size_t corners) {
  if (corners == 0) return 0;
  if (corners == 3) return 5;
  if (corners == 4) return dimensions == 3 ? 10 : 9;
  if (corners == 5) return 14;
  if (corners == 6) return 13;
  return corners == 8 ? 12 : 2;
}

class GridFile {
 public:
  GridFile(const Path& path, const mesh::Step& step, const Selection& selection) : file_(path), step_(step) {
    for (size_t element = 0; element < step.graph->size(); ++element)
      if (selection.has_rank(step.owners[element])) cells_.push_back(element);
  }

  void write(const std::vector<std::string>& metrics) {
    const mesh::Graph& graph = *step_.graph;
    size_t points = 0;
    for (const size_t cell : cells_) points += corners_of_cell(graph, cell).size();
    file_.append(fmt::format(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"0.1\">\n<UnstructuredGrid>\n"
        "<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n",
        points, cells_.size()));
    write_geometry();
    file_.append("<CellData>\n");
    for (size_t metric = 0; metric < metrics.size(); ++metric)
      array("Float32", "cost " + metrics[metric], [&](size_t cell) {
        return metric < step_.costs.size() && cell < step_.costs[metric].size() ? step_.costs[metric][cell]
                                                                                : 0;
      });
    array("UInt64", "id", [&](size_t cell) { return graph.ids[cell]; });
    array("Int32", "owner", [&](size_t cell) { return step_.owners[cell]; });
    array("Int32", "level", [&](size_t cell) { return graph.levels.empty() ? 0 : int{graph.levels[cell]}; });
    array("Int32", "migrated",
          [&](size_t cell) { return step_.has_moved.empty() ? 0 : int{step_.has_moved[cell]}; });
    array("Float32", "halo bytes", [&](size_t cell) {
      float bytes = 0;
      for (int64_t edge = graph.first_edge[cell]; edge < graph.first_edge[cell + 1]; ++edge)
        if (step_.owners[graph.neighbours[edge]] != step_.owners[cell]) bytes += graph.sent_bytes[edge];
      return bytes;
    });
    file_.append("</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
    file_.commit();
  }

 private:
  void write_geometry() {
    const mesh::Graph& graph = *step_.graph;
    file_.append("<Points>\n");
    const auto points_of = [&](size_t cell) {
      std::string text;
      for (const mesh::Point& point : corners_of_cell(graph, cell))
        text += fmt::format("{} ", fmt::join(point, " "));
      return text;
    };
    array("Float64", "points", points_of, 3);
    file_.append("</Points>\n<Cells>\n");
    size_t next = 0;
    array("Int64", "connectivity", [&](size_t cell) {
      std::string text;
      for (const size_t end = next + corners_of_cell(graph, cell).size(); next < end; ++next)
        text += fmt::format("{} ", next);
      return text;
    });
    next = 0;
    array("Int64", "offsets", [&](size_t cell) { return next += corners_of_cell(graph, cell).size(); });
    array("UInt8", "types",
          [&](size_t cell) { return vtk_cell_type(graph.dimensions, corners_of_cell(graph, cell).size()); });
    file_.append("</Cells>\n");
  }

  template <class Value>
  void array(std::string_view type, const std::string& name, const Value& value_of, int components = 1) {
    constexpr size_t piece = size_t{1} << 20;
    std::string text =
        fmt::format("<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"ascii\">\n", type,
                    xml_attribute(name), components);
    for (const size_t cell : cells_) {
      fmt::format_to(std::back_inserter(text), "{}\n", value_of(cell));
      if (text.size() > piece) file_.append(std::exchange(text, ""));
    }
    file_.append(text + "</DataArray>\n");
  }

  NewFile file_;
  const mesh::Step& step_;
  std::vector<size_t> cells_;
};

std::vector<std::string> write_series(const Trace& trace, const Selection& selection, const Path& folder) {
  mesh::History history(trace, "the trace");
  create_directory(folder);
  std::string listed;
  while (const mesh::Step* step = history.next()) {
    if (!mesh::is_selected(*step, selection) || step->graph->size() == 0) continue;
    if (step->graph->dimensions == 0) throw Error("the mesh has no positions, so VTK cannot show it");
    const std::string name = fmt::format("step-{:06}.vtu", step->index);
    GridFile(folder / name, *step, selection).write(history.metrics());
    listed += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", step->number, name);
  }
  if (listed.empty()) throw Error("no step of the mesh lies in this selection");
  write_file(folder / "mesh.pvd",
             "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n" +
                 listed + "</Collection>\n</VTKFile>\n");
  return history.warnings();
}

std::vector<Path> files_of_series(const Path& folder) {
  if (!is_regular_file(folder / "mesh.pvd")) return {};
  std::vector<Path> files = files_in(folder, ".vtu");
  std::erase_if(files, [](const Path& file) { return !file.filename().string().starts_with("step-"); });
  files.push_back(folder / "mesh.pvd");
  return files;
}

void expect_mesh(const std::string& name, const Trace& trace) {
  if (!mesh::has_mesh(trace)) throw Error("{}: has no mesh, so there is nothing for VTK to show", name);
}

}  // namespace

OutputFormat vtk_output() { return {"vtk", write_series, files_of_series, expect_mesh}; }

}  // namespace rankscope
