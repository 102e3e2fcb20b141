// Answers about the mesh: its steps, a picture of one, and the element under a pixel.

#include <charconv>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "features/common/route.hpp"
#include "features/mesh/balance/setups.hpp"
#include "features/mesh/feature.hpp"
#include "features/mesh/mesh_cache.hpp"
#include "features/mesh/mesh_raster.hpp"

namespace rankscope::server {
namespace {

constexpr int64_t longest_picture_side = 4096;

double real_parameter(const Query& query, const char* name, double usual, double lowest, double highest) {
  const auto text = query.arguments.text(name);
  if (!text) return usual;
  double value = 0;
  const auto [end, problem] = std::from_chars(text->data(), text->data() + text->size(), value);
  if (problem != std::errc() || end != text->data() + text->size() || !(value >= lowest && value <= highest))
    throw Error("{} must be a number from {} to {}, not '{}'", name, lowest, highest, *text);
  return value;
}

MeshCamera requested_camera(const Query& query) {
  return {.width = static_cast<int>(query.count("width", 640, longest_picture_side)),
          .height = static_cast<int>(query.count("height", 480, longest_picture_side)),
          .yaw = real_parameter(query, "yaw", 0, -360, 360),
          .pitch = real_parameter(query, "pitch", 90, -90, 90),
          .zoom = real_parameter(query, "zoom", 1, 0.1, 1e4),
          .pan_x = real_parameter(query, "pan_x", 0, -1e5, 1e5),
          .pan_y = real_parameter(query, "pan_y", 0, -1e5, 1e5),
          .slice_axis =
              static_cast<size_t>(query.arguments.choice("axis", {"x", "y", "z"}).value_or("z")[0] - 'x'),
          .slice = real_parameter(query, "slice", 1, 0, 1)};
}

std::shared_ptr<const MeshFrame> requested_frame(const Query& query) {
  const Arguments& arguments = query.arguments;
  const MeshOutline& outline = query.open().engine.get<MeshCache>().outline(query.open().name);
  if (outline.intervals.empty()) throw Error("the mesh has no step that all its ranks ended");
  MeshDivision division{
      .method = arguments.choice("method", balance::built_in_methods()).value_or("recorded"),
      .parts = static_cast<int>(query.trace().ranks.size()),
      .metric = outline.usual_metric};
  if (const auto name = arguments.choice("metric", outline.metrics))
    division.metric = std::ranges::find(outline.metrics, *name) - outline.metrics.begin();
  if (!division.is_recorded()) {
    division.policy = arguments.text("policy").value_or("every:1");
    division.parts = static_cast<int>(arguments.integer("parts", 1, 1 << 16).value_or(division.parts));
  }
  return query.open().engine.get<MeshCache>().frame(
      query.open().name, division,
      arguments.integer("step", 0, std::ssize(outline.intervals) - 1).value_or(0));
}

/// The 99th percentile, since one interrupted timing would leave all other elements pale.
double top_of_cost_scale(const std::vector<float>& costs) {
  if (costs.empty()) return 0;
  const float top = quantile(costs, 0.01, std::greater());
  return top > 0 ? top : std::ranges::max(costs);
}

struct MeshColouring {
  double high = 0;  ///< the value that 255 stands for
  std::function<uint8_t(size_t)> of_element;
};

/// No scale depends on the division, so pictures side by side share one.
MeshColouring colouring_of(const MeshFrame& frame, const std::string& name) {
  const auto scaled = [](const auto& values, double high) {
    return MeshColouring{high, [&values, high](size_t element) {
                           const double share = values[element] / high;
                           return static_cast<uint8_t>(share > 0 ? std::ceil(255 * std::min(1.0, share)) : 0);
                         }};
  };
  const std::vector<uint8_t>& levels = frame.shape->graph.levels;
  if (name == "owner")
    return {255, [&](size_t element) { return static_cast<uint8_t>(frame.parts[element]); }};
  if (name == "halo") return scaled(frame.halo_bytes, frame.shape->most_sent_bytes);
  if (name == "level") return scaled(levels, levels.empty() ? 0 : std::ranges::max(levels));
  if (name == "migration") return scaled(frame.has_moved, 1);
  return scaled(frame.costs, top_of_cost_scale(frame.costs));
}

uint8_t look_of_pixel(const MeshFrame& frame, std::span<const MeshPixel> pixels, size_t width, size_t at) {
  constexpr uint8_t outline = 16;
  constexpr uint8_t cut = 32;
  const MeshPixel& pixel = pixels[at];
  uint8_t look = pixel.light;
  for (const size_t next :
       {(at + 1) % width == 0 ? at : at + 1, at + width < pixels.size() ? at + width : at}) {
    const int32_t other = pixels[next].element;
    if (pixel.element < 0 || other < 0 || other == pixel.element) continue;
    if (pixel.is_large) look |= outline;
    if (frame.parts[other] != frame.parts[pixel.element]) look |= cut;
  }
  return look;
}

std::string pixel_runs(const MeshFrame& frame, const MeshCamera& camera, const MeshColouring& colouring) {
  const auto pixels = rasterise(*frame.shape, camera, {0, 0, camera.width, camera.height});
  std::string runs;
  for (size_t at = 0; at < pixels.size(); ++at) {
    const auto colour =
        static_cast<char>(pixels[at].element < 0 ? 0 : colouring.of_element(pixels[at].element));
    const auto look = static_cast<char>(look_of_pixel(frame, pixels, camera.width, at));
    const size_t size = runs.size();
    if (size > 0 && runs[size - 3] != '\xff' && runs[size - 2] == colour && runs[size - 1] == look)
      runs[size - 3] = static_cast<char>(static_cast<uint8_t>(runs[size - 3]) + 1);
    else
      runs.append({1, colour, look});
  }
  return runs;
}

}  // namespace

std::string answer_mesh(const Query& query) {
  const MeshOutline& outline = query.open().engine.get<MeshCache>().outline(query.open().name);
  Columns steps({"start_s", "end_s"});
  for (const auto& interval : outline.intervals)
    steps.add({interval ? seconds(interval->begin) : -1.0, interval ? seconds(interval->end) : -1.0});
  return Object()
      .add_list("metrics", cells_of(outline.metrics))
      .add("metric", outline.metrics.at(outline.usual_metric))
      .add_list("methods", cells_of(balance::built_in_methods()))
      .add_object("steps", steps.object())
      .text();
}

std::string answer_mesh_picture(const Query& query) {
  const MeshCamera camera = requested_camera(query);
  const auto colour = query.arguments.choice("colour", {"cost", "halo", "owner", "level", "migration"});
  const auto frame = requested_frame(query);
  const MeshColouring colouring = colouring_of(*frame, colour.value_or("cost"));
  const mesh::Graph& graph = frame->shape->graph;
  const Object head =
      Object()
          .add("width", camera.width)
          .add("height", camera.height)
          .add("number", frame->number)
          .add("dimensions", graph.dimensions)
          .add("elements", graph.size())
          .add("high", colouring.high)
          .add("cut", frame->cut)
          .add("halo_bytes", std::accumulate(frame->halo_bytes.begin(), frame->halo_bytes.end(), 0.0))
          .add("migrated", graph.size() - std::ranges::count(frame->has_moved, 0))
          .add_list("loads", cells_of(frame->loads))
          .add_list("imbalances", cells_of(frame->imbalances));
  return with_head(head, graph.dimensions == 0 ? "" : pixel_runs(*frame, camera, colouring));
}

std::string answer_mesh_element(const Query& query) {
  const MeshCamera camera = requested_camera(query);
  const auto x = static_cast<int>(query.arguments.integer("x", 0, camera.width - 1).value_or(0));
  const auto y = static_cast<int>(query.arguments.integer("y", 0, camera.height - 1).value_or(0));
  const auto frame = requested_frame(query);
  const int32_t element = rasterise(*frame->shape, camera, {x, y, 1, 1}).front().element;
  if (element < 0) return Object().add("id", Cell()).text();
  const mesh::Graph& graph = frame->shape->graph;
  return Object()
      .add("id", std::to_string(graph.ids[element]))
      .add_list("centre", cells_of(std::span(graph.centres[element]).first(graph.dimensions)))
      .add("cost", frame->costs[element])
      .add("halo_bytes", frame->halo_bytes[element])
      .add("part", frame->parts[element])
      .add("level", graph.levels[element])
      .add("moved", frame->has_moved[element] != 0)
      .text();
}

}  // namespace rankscope::server
