#include "features/states/model/generate.hpp"

#include <cmath>
#include <map>

#include "features/states/model/holding.hpp"
#include "features/states/model/memory.hpp"

namespace rankscope::model {
namespace {

class Generator {
 public:
  Generator(const Model& model, uint64_t rows, uint64_t seed, const RowVisitor& visit)
      : model_(model), visit_(visit), random_(seed), rows_left_(rows) {
    for (const Context& context : model.contexts) contexts_[context.history] = &context.edges;
  }

  /// One entity would stay in one closed class, so with several, entities start as the real ones did.
  void run() {
    uint64_t entities = 0;
    for (const StateFit& state : model_.states) entities += state.starts;
    const uint64_t longest =
        find_classes(model_.chain).closed.size() > 1 ? (rows_left_ - 1) / entities + 1 : rows_left_;
    while (rows_left_ > 0)
      for (uint32_t node = 0; node < model_.states.size(); ++node)
        for (int64_t start = 0; start < model_.states[node].starts && rows_left_ > 0; ++start)
          walk(node, rows_left_ - std::min(longest, rows_left_));
  }

 private:
  void walk(uint32_t first, uint64_t rows_to_leave) {
    std::vector<uint32_t> history = {first};
    for (time_ = 0; rows_left_ > rows_to_leave;) {
      hold(history.back());
      const std::vector<Chain::Edge>& edges = edges_after(history);
      if (edges.empty()) break;
      if (history.size() == highest_order) history.erase(history.begin());
      history.push_back(draw_next(edges));
    }
    ++entity_;
  }

  /// Those of the longest history that the model knows.
  const std::vector<Chain::Edge>& edges_after(std::vector<uint32_t> history) const {
    for (; history.size() > 1; history.erase(history.begin()))
      if (const auto known = contexts_.find(history); known != contexts_.end()) return *known->second;
    return model_.chain.nodes[history.back()].edges;
  }

  uint32_t draw_next(const std::vector<Chain::Edge>& edges) {
    double left = std::uniform_real_distribution()(random_);
    for (const Chain::Edge& edge : edges)
      if ((left -= edge.probability) < 0) return edge.to;
    return edges.back().to;
  }

  void hold(uint32_t at) {
    const Chain::Node& node = model_.chain.nodes[at];
    const double held = node.mean_holding * draw_holding(model_.states[at].holding, random_);
    if (node.state.cycle.empty()) emit(node.state.name, held);
    double cycle = 0;
    for (const auto& part : node.state.cycle) cycle += part.second;
    for (const auto& [name, mean] : node.state.cycle) emit(name, cycle > 0 ? held * mean / cycle : 0);
  }

  void emit(const std::string& state, double held) {
    if (rows_left_ == 0) return;
    rows_left_ = visit_({std::round(time_ * 1e9) / 1e9, entity_, state}) ? rows_left_ - 1 : 0;
    time_ += held;
  }

  const Model& model_;
  const RowVisitor& visit_;
  std::map<std::vector<uint32_t>, const std::vector<Chain::Edge>*> contexts_;
  std::mt19937_64 random_;
  uint64_t rows_left_;
  int64_t entity_ = 0;
  double time_ = 0;
};

}  // namespace

Table generated_table(std::shared_ptr<const Model> model, uint64_t rows, uint64_t seed) {
  return {.name = "generated",
          .title = "A synthetic sequence",
          .fields = {{"time", Unit::moment}, {"entity", Unit::number}, {"state"}},
          .stream = [model = std::move(model), rows,
                     seed](const RowVisitor& visit) { Generator(*model, rows, seed, visit).run(); },
          .streamed_rows = rows};
}

}  // namespace rankscope::model
